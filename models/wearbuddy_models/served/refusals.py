"""What a server's refusal means. The wordings are those of llama-server, vLLM, SGLang and Ollama."""

import re
from collections.abc import Iterable
from http import HTTPStatus

from wearbuddy_models.served.endpoint import Refused

_TOO_MUCH = (
    r"context (size|length|window)|maximum (model|allowed) length|max_model_len|too (long|large)"
    r"|at most \d+ image|image count \d+ exceeds|only supports one image"
)
# A refusal may name a field by what it does.
_WORDS_FOR = {
    "chat_template_kwargs": r"template_kwargs|enable_thinking",
    "reasoning_effort": r"reasoning[_ ](effort|value)|support thinking|'low', 'medium' or 'high'",
    "response_format": r"response_format|json[_ ]schema|grammar",
}


def is_too_much(refusal: Refused) -> bool:
    """Whether the prompt has more words or pictures than the server takes."""
    is_too_large = refusal.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    return is_too_large or bool(re.search(_TOO_MUCH, refusal.reason, re.IGNORECASE))


def refused_field(refusal: Refused, fields: Iterable[str]) -> str | None:
    """The one of `fields` that a refusal names first. It may go on to quote the whole request."""
    places = {}
    for field in fields:
        if found := re.search(_WORDS_FOR.get(field, field), refusal.reason, re.IGNORECASE):
            places[field] = found.start()
    return min(places, key=places.__getitem__, default=None)
