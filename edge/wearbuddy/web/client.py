"""The running service, as the local commands reach it."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from wearbuddy.errors import Unavailable
from wearbuddy.records import Answer
from wearbuddy.web import access
from wearbuddy_models.errors import WearbuddyError

_TIMEOUT = 300.0


class Client:
    def __init__(self, home: Path) -> None:
        if (url := access.service_url(home)) is None:
            raise Unavailable(f"No service is running for {home}. Start one with `wearbuddy run SOURCE`.")
        self._url, self._headers = url, {"Authorization": f"Bearer {access.token(home)}"}

    @classmethod
    def find(cls, home: Path) -> "Client | None":
        return cls(home) if access.service_url(home) else None

    def get(self, path: str, **query: object) -> Any:
        return self.request("GET", path, params={name: value for name, value in query.items() if value is not None})

    def post(self, path: str, body: object = None) -> Any:
        return self.request("POST", path, json=body)

    def request(self, method: str, path: str, **options: Any) -> Any:
        with self._open(method, path, **options) as response:
            return json.loads(response.read() or "null")

    def ask(self, question: str) -> Answer:
        return Answer.model_validate(self.post("/ask", {"question": question}))

    def stream(self, question: str) -> Generator[dict[str, Any], None, None]:
        """Closing it cancels the question."""
        with self._open("POST", "/ask", json={"question": question, "stream": True}) as response:
            yield from map(json.loads, response.iter_lines())

    @contextmanager
    def _open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            # No proxy from the environment: the token stays on this machine, which is also why TLS is unchecked.
            with httpx.stream(
                method,
                self._url + path,
                headers=self._headers,
                timeout=_TIMEOUT,
                trust_env=False,
                verify=False,
                **options,
            ) as response:
                if response.is_error:
                    response.read()
                    is_json = "json" in response.headers.get("content-type", "")
                    raise WearbuddyError(
                        response.json()["detail"] if is_json else f"The service replied: {response.text}"
                    )
                yield response
        except httpx.HTTPError as error:
            raise Unavailable(f"The service at {self._url} did not reply: {error or type(error).__name__}.") from error
