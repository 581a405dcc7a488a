"""A picture in one sentence."""

import re

from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, chat

_CAPTION_TOKENS = 32


def describe(model: LanguageModel, picture: Picture, cancel: Cancellation, subject: str = "") -> str:
    """Describes the picture, or only the `subject` in it."""
    what = f"the {subject} in this picture" if subject else "this picture"
    text = ""
    for piece in model.generate(chat(picture, f"Describe {what} in one short sentence."), _CAPTION_TOKENS, cancel):
        text += piece
        if re.search(r"[.!?\n]", piece):
            break
    return text.strip().rstrip(",.") + "."
