"""A stream's work, recorded once and launched as one. An Orin's cores are slow to launch hundreds of kernels."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from wearbuddy_models.errors import ModelError
from wearbuddy_models.tensorrt.cuda import imported


class CudaGraph:
    """Records what `enqueue` puts on the stream, without running it. It is made, used and closed on CUDA's thread."""

    def __init__(self, stream: int, enqueue: Callable[[], None]) -> None:
        self._driver = driver = imported("cuda.bindings.driver")  # pycuda cannot capture
        self._stream = driver.CUstream(stream)
        # In the global mode, an allocation by llama.cpp on another thread would spoil the capture.
        mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        try:
            _checked(driver.cuStreamBeginCapture(self._stream, mode), "begin a capture")
        except RuntimeError as error:  # the bindings' first call looks for the driver
            raise ModelError(f"cuda-bindings does not suit this driver ({error}).") from error
        with ExitStack() as stack:
            try:
                enqueue()
            finally:  # until the capture ends, the stream can run nothing
                (graph,) = _checked(driver.cuStreamEndCapture(self._stream), "capture the work")
                stack.callback(driver.cuGraphDestroy, graph)
            (self._executable,) = _checked(driver.cuGraphInstantiate(graph, 0), "prepare the graph")

    def launch(self) -> None:
        _checked(self._driver.cuGraphLaunch(self._executable, self._stream), "launch the graph")

    def close(self) -> None:
        self._driver.cuGraphExecDestroy(self._executable)


def _checked(returned: tuple[Any, ...], doing: str) -> list[Any]:
    """The bindings return a status, which is 0 for success, and then the results."""
    status, *results = returned
    if int(status):
        raise ModelError(f"CUDA failed to {doing} ({status.name}).")
    return results
