"""The GPU, as one thread that holds the primary context while it works.

pycuda keeps a stack of contexts for each thread, and aborts at exit if one is not empty. The primary context is
the one that TensorRT and llama.cpp use through the CUDA runtime, so handles are valid for all three.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from wearbuddy_models.errors import ModelError, NotInstalled

_Result = TypeVar("_Result")


def _imported(module: str) -> Any:
    try:
        return import_module(module)
    except (ImportError, OSError, AttributeError) as error:  # the last: bindings too old for this numpy
        absent = isinstance(error, ModuleNotFoundError) and module == "tensorrt"
        raise (NotInstalled if absent else ModelError)(
            f"{module} cannot be imported ({error}). Run `wearbuddy doctor`."
        ) from error


class Gpu:
    def __init__(self) -> None:
        self.trt, self.cuda = _imported("tensorrt"), _imported("pycuda.driver")
        self.version: str = self.trt.__version__
        if tuple(map(int, self.version.split(".")[:2])) < (8, 6):
            raise ModelError(f"TensorRT {self.version} is too old: 8.6 or newer is needed, as in JetPack 6.")
        self.logger = self.trt.Logger(self.trt.Logger.WARNING)  # it must outlive all that is made with it
        self._thread = ThreadPoolExecutor(1, "gpu")
        try:
            self._thread.submit(self._open).result()
        except self.cuda.Error as error:
            raise ModelError(
                f"CUDA did not start: {error}. Check the driver, and that you are in the video group."
            ) from error

    def _open(self) -> None:
        self.cuda.init()
        device = self.cuda.Device(0)
        self.name: str = "{} sm_{}{}".format(device.name(), *device.compute_capability())
        self.integrated = bool(device.get_attribute(self.cuda.device_attribute.INTEGRATED))
        self._context = device.retain_primary_context()

    def run(self, work: Callable[[], _Result]) -> _Result:
        def with_context() -> _Result:
            self._context.push()
            try:
                return work()
            finally:
                self._context.pop()

        try:
            return self._thread.submit(with_context).result()
        except self.cuda.Error as error:
            raise ModelError(f"CUDA failed: {error}. If memory ran out, see `wearbuddy doctor`.") from error


the_gpu = cache(Gpu)


def checked(result: _Result | None, doing: str) -> _Result:
    """TensorRT reports a failure by returning None or False, and logs the reason."""
    if result is None or result is False:
        raise ModelError(f"TensorRT failed to {doing}. Its own message, if any, is above.")
    return result
