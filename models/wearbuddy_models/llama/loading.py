"""Putting a llama.cpp model together, from a bundle or from any GGUF."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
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
from wearbuddy_models.llama.options import LlamaOptions
from wearbuddy_models.llama.sight import StoredTokens
from wearbuddy_models.llama.template import chat_format
from wearbuddy_models.manifest import Capabilities, FormName, Quantisation
from wearbuddy_models.prompt import Picture

# The scored form weighs many prompts at once. A recurrent model keeps tens of megabytes for each sequence.
_SEQUENCES: dict[FormName, int] = {"scored": 16, "prompted": 6}
_GGUF_BATCH = 512  # llama.cpp's own default, which holds the whole picture that Gemma must read at once
_PICTURES_IN_A_CONTEXT = 8


class LlamaLoader(LlamaOptions):
    @classmethod
    def of(cls, options: LlamaOptions) -> "LlamaLoader":
        return cls(**asdict(options))

    @property
    def most_picture_tokens(self) -> int:
        """For a model that is not a bundle's."""
        return self.picture_tokens or self.context_tokens // _PICTURES_IN_A_CONTEXT

    def from_bundle(
        self,
        bundle: Bundle,
        quantisation: Quantisation,
        visual_tokens: Callable[[Picture, Cancellation], Array] | None = None,
    ) -> LlamaModel:
        """The bundle's model, reading the tokens of a vision tower that runs elsewhere."""
        language = bundle.manifest.language
        context = self.bundle_context(bundle, quantisation)
        sight = StoredTokens(context, language.tokens_per_picture, visual_tokens, language.grid)
        return LlamaModel(context, language.chat, sight, self.cache_bytes)

    def from_bundle_with_mtmd(
        self, bundle: Bundle, quantisation: Quantisation, image: Callable[[Picture], Image.Image]
    ) -> LlamaModel:
        """The bundle's model, seeing through libmtmd at the size that its tower would."""
        language = bundle.manifest.language
        with ExitStack() as on_failure:
            context = self.bundle_context(bundle, quantisation)
            on_failure.callback(context.close)
            mmproj = bundle.path(language.mmproj)
            sight = Mtmd(context, mmproj, lambda picture: language.preprocessing.resize(image(picture)), self.threads)
            on_failure.pop_all()
        chat = language.chat.model_copy(update={"before_picture": "", "after_picture": ""})  # libmtmd adds them
        return LlamaModel(context, chat, sight, self.cache_bytes)

    def from_gguf(self, files: GgufFiles, image: Callable[[Picture], Image.Image]) -> tuple[LlamaModel, Capabilities]:
        with ExitStack() as on_failure:
            context = self._context(files.weights, "prompted", _GGUF_BATCH)
            on_failure.callback(context.close)
            chat = chat_format(context)
            sight = Mtmd(context, files.mmproj, image, self.threads, self.most_picture_tokens) if files.mmproj else None
            on_failure.pop_all()
        # Qwen3's vision models point, on a grid of 1000.
        points = sight is not None and context.metadata("general.architecture").startswith("qwen3")
        able = Capabilities(form="prompted", vision=sight is not None, grounding=points)
        return LlamaModel(context, chat, sight or StoredTokens(context), self.cache_bytes), able

    def bundle_context(self, bundle: Bundle, quantisation: Quantisation) -> Context:
        language = bundle.manifest.language
        weights = language.weights_in(quantisation)
        if weights is None:
            raise ModelError(
                f"{bundle.folder} has no {quantisation} weights, only {', '.join(language.weights)}. "
                "Change `quantisation`, or export the bundle again with it."
            )
        return self._context(bundle.path(weights), language.capabilities.form, language.batch)

    def _context(self, weights: Path, form: FormName, batch: int) -> Context:
        return Context(
            weights,
            self.context_tokens,
            self.threads,
            sequences=_SEQUENCES[form],
            gpu_layers=self.gpu_layers,
            batch=self.batch_tokens or batch,
        )
