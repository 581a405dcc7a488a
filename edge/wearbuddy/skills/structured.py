"""Asking a model for a typed reply."""

import json
import logging
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, chat

log = logging.getLogger(__name__)


# The base of every reply that a model is asked for. The name, fields and docstring of a subclass all go into the
# JSON schema that the model is given, so to change any of them is to change the prompt.
class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


_Reply = TypeVar("_Reply", bound=Reply)


def quoted(value: Any) -> str:
    """A user's or a model's words as JSON, where they cannot pass for part of the instructions."""
    return json.dumps(value, ensure_ascii=False)


def ask_for(
    model: LanguageModel, reply: type[_Reply], cancel: Cancellation, *parts: str | Picture, max_tokens: int = 96
) -> _Reply | None:
    """Shows the model `parts`, and reads what it writes as an instance of `reply`.

    None if the reply was cut short or breaks a rule that the schema cannot state.
    """
    text = "".join(model.generate(chat(*parts), max_tokens, cancel, reply.model_json_schema()))
    try:
        return reply.model_validate_json(text)
    except ValidationError:
        log.debug("Dropped a reply that is no %s.", reply.__name__)
        return None
