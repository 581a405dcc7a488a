"""Putting a llama.cpp model together, from a bundle or from any GGUF."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from wearbuddy_models.arrays import Array
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.gguf_files import GgufFiles
from wearbuddy_models.llama.context import Context
from wearbuddy_models.llama.model import LlamaModel
from wearbuddy_models.llama.mtmd import Mtmd
from wearbuddy_models.llama.sight import StoredTokens
from wearbuddy_models.llama.template import chat_format
from wearbuddy_models.manifest import Capabilities, Quantisation
from wearbuddy_models.prompt import Picture

_GGUF_SEQUENCES = 6  # a recurrent model keeps a state of tens of megabytes for each


@dataclass(frozen=True)
class LlamaLoader:
    threads: int
    context_tokens: int = 2048
    cache_bytes: int = 256 << 20
    gpu_layers: int = -1

    def from_bundle(
        self,
        bundle: Bundle,
        quantisation: Quantisation,
        visual_tokens: Callable[[Picture, Cancellation], Array] | None = None,
    ) -> LlamaModel:
        language = bundle.manifest.language
        if quantisation not in language.weights:
            raise ModelError(f"{bundle.folder} has no {quantisation} weights, only {', '.join(language.weights)}.")
        context = self._context(bundle.path(language.weights[quantisation]), 16)
        sight = StoredTokens(context, language.tokens_per_picture, visual_tokens)
        return LlamaModel(context, language.chat, sight, self.cache_bytes)

    def from_gguf(self, files: GgufFiles, image: Callable[[Picture], Image.Image]) -> tuple[LlamaModel, Capabilities]:
        context = self._context(files.weights, _GGUF_SEQUENCES)
        try:
            chat = chat_format(context)
            sight = Mtmd(context, files.mmproj, image, self.threads) if files.mmproj else StoredTokens(context)
        except ModelError:
            context.close()
            raise
        sees = files.mmproj is not None
        # Qwen3's vision models point, on a grid of 1000.
        points = sees and context.metadata("general.architecture").startswith("qwen3")
        return LlamaModel(context, chat, sight, self.cache_bytes), Capabilities(
            form="prompted", vision=sees, grounding=points
        )

    def _context(self, weights: Path, sequences: int) -> Context:
        return Context(weights, self.context_tokens, self.threads, sequences=sequences, gpu_layers=self.gpu_layers)
