"""How llama.cpp is to run a model. Importing this does not load llama.cpp."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LlamaOptions:
    """Without `picture_tokens` or `batch_tokens`, each model has its own."""

    threads: int
    context_tokens: int = 2048
    cache_bytes: int = 256 << 20
    gpu_layers: int = -1
    picture_tokens: int | None = None
    batch_tokens: int | None = None
