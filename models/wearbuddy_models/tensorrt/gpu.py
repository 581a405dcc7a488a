"""TensorRT on this machine's GPU."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import EnginePrecision
from wearbuddy_models.tensorrt.cuda import imported, the_cuda

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")


class Gpu:
    def __init__(self) -> None:
        self.trt = imported("tensorrt")
        self.version: str = self.trt.__version__
        self.major, minor = map(int, self.version.split(".")[:2])
        if (self.major, minor) < (8, 6):
            raise ModelError(f"TensorRT {self.version} is too old: 8.6 or newer is needed, as in JetPack 6.")
        self.logger = _logger(self.trt)  # it must outlive all that is made with it
        self.cuda = the_cuda()

    def worth_trying(self, precisions: Sequence[EnginePrecision]) -> list[EnginePrecision]:
        """Only version 10 has both ways to FP16: 8 has no strong typing, and on 11 "fp16" is the mixed graph."""
        if self.major == 10 or "fp16" not in precisions:
            return list(precisions)
        return [precision for precision in precisions if precision != "mixed"]


the_gpu = cache(Gpu)


def _logger(trt: Any) -> Any:
    """TensorRT's own logger prints to stdout, which is for results."""

    class ToLog(trt.ILogger):  # type: ignore[misc]
        def log(self, severity: Any, message: str) -> None:
            is_grave = int(severity) <= int(trt.ILogger.WARNING)
            log.log(logging.WARNING if is_grave else logging.DEBUG, "TensorRT: %s", message)

    return ToLog()


def checked(result: _Result | None, doing: str) -> _Result:
    """TensorRT reports a failure by returning None or False, and logs the reason."""
    if result is None or result is False:
        raise ModelError(f"TensorRT failed to {doing}. Its own message, if any, is above.")
    return result
