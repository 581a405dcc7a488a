"""The runtime's errors. Each message names the cause and the remedy."""

from collections.abc import Sequence
from typing import Any, Protocol

from wearbuddy_models.errors import ModelError, PromptTooLong, WearbuddyError


class InputError(WearbuddyError):
    """A file, a question or a setting cannot be used."""


class InvalidValue(InputError, ValueError):
    """An argument or a field has the wrong type, or is out of range."""


class NotFound(InputError):
    """Nothing stored has that id."""


class Damaged(NotFound):
    """A frame is listed, but its bytes are not those that were stored."""


class StoreError(WearbuddyError):
    """The memory cannot be opened, read or written."""


class Unavailable(WearbuddyError):
    """The service cannot do this now, but may soon."""


class Busy(Unavailable):
    """A queue is full."""


class HostFailed(Unavailable):
    """The host is absent, busy, late or wrong."""


class Unfinished(Exception):
    """Long work has done one step and stopped, so that a question need not wait. The same call continues it."""


class Incapable(Exception):
    """A job needs a capable model, and only a small one is at hand. The caller has another way."""


# The errors that keep their class on the way to an HTTP client, with their statuses. A subclass precedes its base.
HTTP_STATUSES: dict[type[WearbuddyError], int] = {
    NotFound: 404,
    InvalidValue: 422,
    InputError: 422,
    Busy: 429,
    Unavailable: 503,
    ModelError: 503,
    StoreError: 507,
    PromptTooLong: 422,
    WearbuddyError: 422,
}


def sendable_class(error: Exception) -> type[WearbuddyError]:
    """The class that a client's copy of `error` will have."""
    return next((kind for kind in HTTP_STATUSES if isinstance(error, kind)), WearbuddyError)


def cannot_read(path: object, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}.")


class _Invalid(Protocol):
    def errors(self) -> Sequence[Any]: ...


def first_problem(error: _Invalid) -> str:
    """The first complaint of a pydantic error, after the name of its field."""
    problem = error.errors()[0]
    message: str = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    return f"{'.'.join(map(str, problem['loc']))}: {message}"
