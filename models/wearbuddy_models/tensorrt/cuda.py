"""CUDA, as one thread that holds the primary context while it works.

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


def imported(module: str) -> Any:
    """One of NVIDIA's modules. Only TensorRT may be absent without that being a fault."""
    try:
        return import_module(module)
    except (ImportError, OSError, AttributeError) as error:  # the last: bindings too old for this numpy
        absent = isinstance(error, ModuleNotFoundError) and module == "tensorrt"
        raise (NotInstalled if absent else ModelError)(
            f"{module} cannot be imported ({error}). Run `wearbuddy doctor`."
        ) from error


class Cuda:
    def __init__(self) -> None:
        self.driver = imported("pycuda.driver")
        self._thread = ThreadPoolExecutor(1, "gpu")
        try:
            self._thread.submit(self._open).result()
        except self.driver.Error as error:
            raise ModelError(
                f"CUDA did not start: {error}. Check the driver, and that you are in the video group."
            ) from error

    def _open(self) -> None:
        self.driver.init()
        device = self.driver.Device(0)
        self.name: str = "{} sm_{}{}".format(device.name(), *device.compute_capability())
        self.integrated = bool(device.get_attribute(self.driver.device_attribute.INTEGRATED))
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
        except self.driver.Error as error:
            raise ModelError(f"CUDA failed: {error}. If memory ran out, see `wearbuddy doctor`.") from error


the_cuda = cache(Cuda)
