"""The runtime's errors. Each message names the cause and the remedy."""

from collections.abc import Sequence
from typing import Any, Protocol

from wearbuddy_models.errors import WearbuddyError


class InputError(WearbuddyError):
    """A file, a question or a setting cannot be used."""


class StoreError(WearbuddyError):
    """The memory cannot be opened or written."""


class NotFound(InputError):
    """Nothing stored has that id."""


class Unavailable(WearbuddyError):
    """The service cannot do this now, but may soon."""


class Busy(Unavailable):
    """A queue is full."""


class _Invalid(Protocol):
    def errors(self) -> Sequence[Any]: ...


def first_problem(error: _Invalid) -> str:
    problem = error.errors()[0]
    message: str = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}: {message}" if problem["loc"] else message
