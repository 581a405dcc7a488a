"""A language model behind an OpenAI-compatible server: llama-server, vLLM, SGLang or Ollama."""

import base64
import copy
import json
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import httpx

from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError, PromptTooLong
from wearbuddy_models.prompt import Picture, Prompt, Proposal, Schema

# Ollama drops old messages silently when a prompt overflows, so the budget is kept here, generously.
_CHARACTERS_PER_TOKEN = 3
_TOKENS_PER_PICTURE = 256


class OpenAiServer:
    """Without a `model`, the server's first is used. Calls may overlap."""

    def __init__(
        self,
        url: str,
        *,
        model: str | None = None,
        key: str | None = None,
        context_tokens: int = 4096,
        timeout: float = 120.0,
    ) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ModelError("The server's address should look like http://127.0.0.1:8080/v1.")
        path = address.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self.backend = str(address.copy_with(userinfo=b"", path=path, query=None))
        self._client = httpx.Client(
            base_url=address.copy_with(path=path),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            limits=httpx.Limits(max_keepalive_connections=0),  # so that each call has a socket of its own to cut
        )
        self._jpeg: Callable[[Picture], bytes] | None = None
        self._named, self._context_tokens, self._timeout = model, context_tokens, timeout
        self._plain = False

    def seeing(self, jpeg: Callable[[Picture], bytes]) -> "OpenAiServer":
        """The same server, for prompts whose pictures `jpeg` can give."""
        other = copy.copy(self)
        other._jpeg = jpeg
        return other

    def close(self) -> None:
        self._client.close()

    @cached_property
    def model(self) -> str:
        if self._named:
            return self._named
        with self._request("GET", "models", None, Cancellation()) as response:
            return str(json.loads(response.read())["data"][0]["id"])

    def prepare(self, prompt: Prompt, cancel: Cancellation) -> None:
        """The server keeps its own cache."""

    def propose(self, prompt: Prompt, count: int, max_tokens: int, cancel: Cancellation) -> list[Proposal]:
        raise ModelError(f"{self.backend} gives no likelihoods. Use the prompted form with it.")

    def score(self, prompts: Sequence[Prompt], continuations: Sequence[str], cancel: Cancellation) -> Floats:
        raise ModelError(f"{self.backend} gives no likelihoods. Use the prompted form with it.")

    def generate(
        self, prompt: Prompt, max_tokens: int, cancel: Cancellation, schema: Schema | None = None
    ) -> Iterator[str]:
        """Servers differ on whether they continue a reply, so an opening is not sent."""
        turns = prompt[:-1] if prompt[-1].role == "assistant" else prompt
        parts = [part for turn in turns for part in turn.parts]
        cost = sum(
            len(part) // _CHARACTERS_PER_TOKEN if isinstance(part, str) else _TOKENS_PER_PICTURE for part in parts
        )
        if cost + max_tokens > self._context_tokens:
            raise PromptTooLong(
                f"The prompt needs about {cost} tokens, and the server is set to {self._context_tokens}."
            )
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": turn.role, "content": self._content(turn.parts)} for turn in turns],
            "max_tokens": max_tokens,
            "temperature": 0,
            "stream": True,
        }
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        finish = None
        with self._request("POST", "chat/completions", body, cancel) as response:
            for line in response.iter_lines():
                if not line.startswith("data:") or line[5:].strip() == "[DONE]":
                    continue
                event = json.loads(line[5:])
                if "error" in event:
                    raise ModelError(f"{self.backend} failed: {str(event['error'])[:300]}")
                for choice in event.get("choices") or ():
                    finish = choice.get("finish_reason") or finish
                    if text := (choice.get("delta") or {}).get("content"):  # thoughts come in other fields
                        yield text
        cancel.check()
        if finish is None or (schema and finish == "length"):
            raise ModelError(f"The reply of {self.backend} was cut short.")

    def _content(self, parts: Sequence[str | Picture]) -> Any:
        if all(isinstance(part, str) for part in parts):
            return "".join(map(str, parts))
        return [{"type": "text", "text": part} if isinstance(part, str) else self._image(part) for part in parts]

    def _image(self, picture: Picture) -> dict[str, Any]:
        assert self._jpeg is not None
        return {
            "type": "image_url",
            "image_url": {"url": "data:image/jpeg;base64," + base64.b64encode(self._jpeg(picture)).decode()},
        }

    @contextmanager
    def _request(
        self, method: str, path: str, body: dict[str, Any] | None, cancel: Cancellation
    ) -> Iterator[httpx.Response]:
        sockets: list[socket.socket] = []

        def remember(event: str, info: dict[str, Any]) -> None:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                sockets.append(info["return_value"].get_extra_info("socket"))
                cancel.check()

        def hang_up() -> None:  # wakes the reader, and makes the server stop generating
            for connection in sockets:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

        deadline = time.monotonic() + self._timeout
        try:
            with cancel.calling(hang_up):
                while True:
                    no_thinking = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
                    sent = body and (body if self._plain else body | no_thinking)
                    with self._client.stream(method, path, json=sent, extensions={"trace": remember}) as response:
                        if response.is_success:
                            yield response
                            return
                        self._recover(response, deadline)
        except httpx.HTTPError as error:
            cancel.check()
            raise ModelError(f"Cannot reach {self.backend}: {error or type(error).__name__}. Is it running?") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelError(f"{self.backend} does not reply as an OpenAI-compatible server does.") from error

    def _recover(self, response: httpx.Response, deadline: float) -> None:
        """Returns if the request is worth sending again."""
        reason = " ".join(response.read().decode(errors="replace").split())[:300]
        if response.status_code == 503 and time.monotonic() < deadline:  # still loading its model
            time.sleep(0.2)
        elif response.status_code == 400 and not self._plain and ("reasoning" in reason or "template_kwargs" in reason):
            self._plain = True
        elif response.status_code == 400 and "context" in reason:
            raise PromptTooLong(f"{self.backend} refused the prompt: {reason}")
        else:
            raise ModelError(f"{self.backend} replied {response.status_code}: {reason}")
