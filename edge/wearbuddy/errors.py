"""The runtime's errors. Each message names the cause and the remedy."""

from pydantic import ValidationError

from wearbuddy_models.errors import WearbuddyError


class InputError(WearbuddyError):
    """A file, a question or a setting cannot be used."""


class StoreError(WearbuddyError):
    """The memory cannot be opened or written."""


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}: {message}" if problem["loc"] else message
