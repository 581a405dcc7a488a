"""How much a model can be shown at once, and what words are likely to cost."""

import re

from pydantic import BaseModel, ConfigDict, Field

_BYTES_PER_TOKEN = 3


class Capacity(BaseModel):
    """`context_tokens` holds a prompt and its reply. Pixels beyond `picture_pixels`, where it is given, go unseen."""

    model_config = ConfigDict(frozen=True)

    context_tokens: int = Field(gt=0)
    picture_tokens: int = Field(gt=0)
    picture_pixels: int | None = Field(None, gt=0)


def tokens_in(text: str) -> int:
    """An estimate for when the model's tokenizer is not at hand. Many tokenizers give each digit a token."""
    words, digits = re.subn(r"\d", "", text)
    return digits + len(words.encode(errors="replace")) // _BYTES_PER_TOKEN
