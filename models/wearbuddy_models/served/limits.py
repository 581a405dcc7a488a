"""Asking a server which model it has, and how much that takes."""

from contextlib import suppress
from typing import Any, NamedTuple

from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.served.endpoint import Endpoint, Refused

_OLLAMA_CONTEXT_TOKENS = 4096  # the least of its defaults
_OLLAMA_PICTURE_TOKENS = 1024  # it enlarges a Qwen's pictures to this


class Limits(NamedTuple):
    """`context_tokens` is None if the server does not say."""

    context_tokens: int | None = None
    least_picture_tokens: int = 0


def first_model(endpoint: Endpoint) -> str:
    with endpoint.replying_as_expected():
        models = _models(endpoint)
        if not models:
            raise ModelError(f"{endpoint.name} has no model. Load one there; with Ollama, run `ollama pull`.")
        return str(models[0]["id"])


def limits_of(endpoint: Endpoint, model: str) -> Limits:
    with endpoint.replying_as_expected():
        with suppress(Refused):  # a server need not list its models
            listed = next((each for each in _models(endpoint) if each["id"] == model), {})
            # The first is vLLM's and SGLang's, the second llama-server's.
            if context := listed.get("max_model_len") or (listed.get("meta") or {}).get("n_ctx"):
                return Limits(int(context))
        if "models" in _optional(endpoint, "../api/ps"):
            return Limits(_ollama_context(endpoint, model), _OLLAMA_PICTURE_TOKENS)
        return Limits(_optional(endpoint, "../props").get("default_generation_settings", {}).get("n_ctx") or None)


def _ollama_context(endpoint: Endpoint, model: str) -> int:
    """Ollama tells only of a model that is loaded, so it is first asked for one token."""
    greeting = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1, "stream": True}
    list(endpoint.events("chat/completions", greeting, Cancellation()))
    loaded = _optional(endpoint, "../api/ps").get("models") or []
    contexts = [each.get("context_length") for each in loaded if each["name"] in (model, f"{model}:latest")]
    return int(next(filter(None, contexts), _OLLAMA_CONTEXT_TOKENS))


def _models(endpoint: Endpoint) -> list[dict[str, Any]]:
    return endpoint.get("models")["data"] or []  # Ollama's empty list is null


def _optional(endpoint: Endpoint, path: str) -> dict[str, Any]:
    """What a route says that only some servers have."""
    try:
        reply = endpoint.get(path)
    except ModelError:
        return {}
    return reply if isinstance(reply, dict) else {}
