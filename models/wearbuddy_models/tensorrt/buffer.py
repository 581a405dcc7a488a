"""An array that both the CPU and the GPU can reach."""

from typing import Any

from wearbuddy_models.tensorrt.cuda import Cuda


class Buffer:
    """Page-locked memory. The GPU reads a `mapped` buffer in place, and has its own copy of any other.

    It is made, used and dropped on CUDA's thread.
    """

    def __init__(self, cuda: Cuda, shape: tuple[int, ...], dtype: Any, *, mapped: bool) -> None:
        self._driver = driver = cuda.driver
        flags = driver.host_alloc_flags.DEVICEMAP if mapped else 0
        self.host = driver.pagelocked_empty(shape, dtype, mem_flags=flags)
        self._copy = None if mapped else driver.mem_alloc(self.host.nbytes)
        self.address = int(self.host.base.get_device_pointer() if self._copy is None else self._copy)

    def upload(self, stream: Any) -> None:
        if self._copy is not None:
            self._driver.memcpy_htod_async(self._copy, self.host, stream)

    def download(self, stream: Any) -> None:
        if self._copy is not None:
            self._driver.memcpy_dtoh_async(self.host, self._copy, stream)
