"""Many captions as a few sentences."""

from collections.abc import Sequence

from wearbuddy.language.captions import typical
from wearbuddy.skills.structured import quoted
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, chat

_SENTENCES = 4
_CAPTIONS_SHOWN = 16
_TOKENS = 96


def condense_in_own_words(model: LanguageModel, captions: Sequence[str], cancel: Cancellation) -> str:
    prompt = chat(
        f"Notes from a wearable camera, in order: {quoted(typical(captions, _CAPTIONS_SHOWN))}\n"
        f"Tell what the wearer did and where, in at most {_SENTENCES} short sentences. Add nothing of your own."
    )
    return "".join(model.generate(prompt, _TOKENS, cancel)).strip()


def keep_the_typical(_model: LanguageModel, captions: Sequence[str], _cancel: Cancellation) -> str:
    """For a small model, which would invent: the most typical captions, as they are."""
    return " ".join(typical(captions, _SENTENCES))
