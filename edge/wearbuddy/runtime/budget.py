"""Whether the models fit, worked out before loading: a Jetson that runs out of memory can hang or reboot."""

from contextlib import suppress
from pathlib import Path

import psutil

from wearbuddy.settings import Settings
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.errors import ModelError
from wearbuddy_models.gguf_files import find_gguf
from wearbuddy_models.manifest import GraphName

_RUNTIME = 650e6  # four Python processes, the rings, and the encoders' working memory
_CUDA = 600e6  # its libraries and contexts
_BYTES_PER_CONTEXT_TOKEN = 64 << 10  # KV state and llama.cpp's working memory, for models up to 2B


def estimate_memory(settings: Settings, bundle: Bundle) -> dict[str, float]:
    """Bytes, by part. On a Jetson the GPU's share comes out of the same memory."""
    manifest, names = bundle.manifest, set(settings.models_by_role.values())
    on_gpu = settings.encoders.wants_engines or settings.backend == "cuda"
    precision = settings.precision or ("fp32" if settings.backend == "cuda" else "fp16" if on_gpu else "int8")

    def encoder(graph: GraphName) -> float:
        files = manifest.graph_files(graph)
        if precision == "int8" and "int8" in files:
            return manifest.files[files["int8"]].size
        return manifest.files[files["fp32"]].size / (2 if precision == "fp16" else 1)

    own = manifest.files.get(manifest.language.weights.get(settings.quantisation, ""))
    return {
        "language models": sum(
            find_gguf(name, settings.quantisation).bytes if name else own.size if own else 0 for name in names
        ),
        "encoders": encoder("image") + encoder("text") + (encoder("tower") if None in names else 0),
        "contexts": len(names) * settings.context_tokens * _BYTES_PER_CONTEXT_TOKEN,
        "KV cache": settings.kv_cache_mb << 20,
        "runtime": _RUNTIME + _CUDA * on_gpu,
    }


def available_memory(settings: Settings) -> float:
    if settings.memory_gb:
        return settings.memory_gb * 1e9
    limits = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # a container's limit, which reads "max" if there is none
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def require_memory(settings: Settings, bundle: Bundle) -> None:
    parts, available = estimate_memory(settings, bundle), available_memory(settings)
    if (needed := sum(parts.values())) > available:
        listed = ", ".join(f"{name} {size / 1e9:.2f}" for name, size in parts.items())
        raise ModelError(
            f"These settings need about {needed / 1e9:.1f} GB ({listed}), and {available / 1e9:.1f} GB is available. "
            "Close other programs, choose a smaller model or quantisation, or lower kv_cache_mb. "
            "To try anyway, raise memory_gb."
        )
