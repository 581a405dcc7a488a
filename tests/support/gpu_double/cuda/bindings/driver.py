"""The graph calls of NVIDIA's cuda-bindings. Each returns a status, and then its results."""

from enum import IntEnum

from double import FAULTS, graphs, in_context, record, rule
from pycuda.driver import streams

CUresult = IntEnum("CUresult", {"CUDA_SUCCESS": 0, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED": 901})
CUstreamCaptureMode = IntEnum("CUstreamCaptureMode", {"CU_STREAM_CAPTURE_MODE_THREAD_LOCAL": 1})


class CUstream(int):
    pass


class _Graph:
    def __init__(self, work):
        self.work = work
        graphs.add(self)


def _called(name, *arguments):
    in_context()
    record(f"cuda.{name}", [type(each).__name__ for each in arguments])
    return CUresult.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED if name in FAULTS else CUresult.CUDA_SUCCESS


def cuStreamBeginCapture(stream, mode):  # noqa: N802
    if "old driver" in FAULTS:
        raise RuntimeError("Function cuStreamBeginCapture not found")
    rule(streams[stream].used, "a capture began before the first run")
    rule(not streams[stream].queue, "a capture began on a busy stream")
    status = _called("cuStreamBeginCapture", stream, mode)
    streams[stream].capturing = not status
    return (status,)


def cuStreamEndCapture(stream):  # noqa: N802
    rule(streams[stream].capturing, "no capture had begun")
    work, streams[stream].queue, streams[stream].capturing = streams[stream].queue, [], False
    status = _called("cuStreamEndCapture", stream)
    return status, None if status else _Graph([] if "empty graph" in FAULTS else work)


def cuGraphInstantiate(graph, flags):  # noqa: N802
    status = _called("cuGraphInstantiate", graph, flags)
    return status, None if status else _Graph(graph.work)


def cuGraphLaunch(graph, stream):  # noqa: N802
    rule(graph in graphs, "a destroyed graph was launched")
    status = _called("cuGraphLaunch", graph, stream)
    streams[stream].queue += [] if status else graph.work
    return (status,)


def cuGraphDestroy(graph):  # noqa: N802
    graphs.remove(graph)
    return (_called("cuGraphDestroy", graph),)


def cuGraphExecDestroy(graph):  # noqa: N802
    graphs.remove(graph)
    return (_called("cuGraphExecDestroy", graph),)
