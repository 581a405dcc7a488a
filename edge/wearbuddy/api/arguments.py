"""Checks the arguments of public calls against their annotations, so that every mistake is one of our errors."""

import inspect
import os
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeAlias, TypeVar

from pydantic import ConfigDict, PlainValidator, ValidationError, validate_call

from wearbuddy.errors import InvalidValue

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _is_path(value: Any) -> Any:
    if not isinstance(value, str | os.PathLike) or not isinstance(os.fspath(value), str) or "\0" in os.fspath(value):
        raise ValueError("Input should be a path")
    return value


PathLike: TypeAlias = Annotated[str | os.PathLike[str], PlainValidator(_is_path)]
# A stream time in the newest recording, Unix seconds, a datetime, or words such as "10 min ago".
Time: TypeAlias = str | float | datetime | None


def to_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for a user that does not exist)


def to_moment(time: Time) -> str | float | None:
    return time.isoformat() if isinstance(time, datetime) else time


def checked(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    signature = inspect.signature(function)
    names = list(signature.parameters)

    @wraps(function)
    def accepted(*arguments: Any, **named: Any) -> Callable[[], _Result]:
        # The call itself is made outside validation, so that a callback's own errors pass through as they are.
        return lambda: function(*arguments, **named)

    validate = validate_call(accepted, config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))  # type: ignore[call-overload]

    @wraps(function)
    def call(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        try:
            signature.bind(*arguments, **named)
            run: Callable[[], _Result] = validate(*arguments, **named)
        except TypeError as error:
            raise InvalidValue(f"{function.__qualname__}: {error}.") from error
        except ValidationError as error:
            problem = error.errors()[0]
            place = problem["loc"][0]
            name = names[min(place, _last_positional(signature))] if isinstance(place, int) else place
            raise InvalidValue(f"{name}: {problem['msg'].removeprefix('Value error, ')}.") from error
        return run()

    return call


def _last_positional(signature: inspect.Signature) -> int:
    """The place of the parameter that takes any further arguments, as `*files` does."""
    kinds = [parameter.kind for parameter in signature.parameters.values()]
    return max(place for place, kind in enumerate(kinds) if kind != inspect.Parameter.KEYWORD_ONLY)
