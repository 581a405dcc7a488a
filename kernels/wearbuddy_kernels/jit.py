"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Serial and free of the GIL: numba's thread pools are unsafe to call from two threads.

    Sums may be reordered, which is what lets them use vector instructions. The disk cache misses edits
    in other files, so a kernel calls only kernels of its own module.
    """
    options = {"nogil": True, "fastmath": {"reassoc", "contract"}}
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no writable cache folder, as under a read-only service account
        return cast(_Function, numba.njit(**options)(function))
