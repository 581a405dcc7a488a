"""Loading the language model. Importing this loads llama.cpp."""

from collections.abc import Callable

from wearbuddy.settings import Settings
from wearbuddy_models.arrays import Array
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.llama.model import LlamaModel
from wearbuddy_models.prompt import Picture


def _text_only(_picture: Picture, _cancel: Cancellation) -> Array:
    raise ModelError("This model was loaded without a vision tower.")


def load_language_model(
    settings: Settings, bundle: Bundle, visual_tokens: Callable[[Picture, Cancellation], Array] = _text_only
) -> LlamaModel:
    language = bundle.manifest.language
    if settings.quantisation not in language.weights:
        raise ModelError(f"{bundle.folder} has no {settings.quantisation} weights, only {', '.join(language.weights)}.")
    return LlamaModel(
        bundle.path(language.weights[settings.quantisation]),
        language,
        visual_tokens,
        threads=settings.threads,
        context_tokens=settings.context_tokens,
        cache_bytes=settings.kv_cache_mb << 20,
    )
