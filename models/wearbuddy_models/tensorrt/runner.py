"""A TensorRT engine with fixed shapes, one input and one output."""

import numpy as np

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.tensorrt.buffer import Buffer
from wearbuddy_models.tensorrt.cuda_graph import CudaGraph
from wearbuddy_models.tensorrt.gpu import Gpu, checked, the_gpu


class _Session:
    """All that lives on the GPU. It is made, used and dropped on CUDA's thread."""

    def __init__(self, gpu: Gpu, plan: bytes) -> None:
        trt = gpu.trt
        self._runtime = trt.Runtime(gpu.logger)
        self._engine = engine = checked(self._runtime.deserialize_cuda_engine(plan), "load the engine")
        self._context = checked(engine.create_execution_context(), "make an execution context")
        self._stream = gpu.cuda.driver.Stream()
        buffers = {}
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            shape = tuple(self._context.get_tensor_shape(name))
            if min(shape) < 1:
                raise ModelError(f"The engine's tensor {name} has no fixed shape.")
            buffer = Buffer(gpu.cuda, shape, trt.nptype(engine.get_tensor_dtype(name)), mapped=gpu.cuda.integrated)
            checked(self._context.set_tensor_address(name, buffer.address), f"bind {name}")
            buffers[engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT] = buffer
        if engine.num_io_tensors != 2 or len(buffers) != 2:
            raise ModelError("The engine should have one input and one output.")
        self._input = buffers[True]
        self._output = buffers[False]
        self.graph: CudaGraph | None = None

    def run(self, value: Array) -> Floats:
        if value.shape != self._input.host.shape:
            raise ModelError(f"The engine takes {self._input.host.shape}, not {value.shape}.")
        self._input.host[...] = value
        try:
            if self.graph:
                self.graph.launch()
            else:
                self._enqueue()
        finally:
            self._stream.synchronize()
        return np.array(self._output.host, np.float32)

    def capture(self) -> None:
        self.graph = CudaGraph(self._stream.handle, self._enqueue)

    def drop_graph(self) -> None:
        if self.graph:
            self.graph.close()
        self.graph = None

    def release(self) -> None:
        """In the reverse order of their making, as TensorRT demands."""
        self.drop_graph()
        for name in reversed([*vars(self)]):
            delattr(self, name)

    def _enqueue(self) -> None:
        self._input.upload(self._stream)
        checked(self._context.execute_async_v3(self._stream.handle), "run the engine")
        self._output.download(self._stream)


class TensorRtRunner:
    """A run cannot be stopped part-way, and lasts only tens of milliseconds."""

    def __init__(self, plan: bytes, precision: str) -> None:
        gpu = the_gpu()
        self._cuda = gpu.cuda
        self._session = gpu.cuda.run(lambda: _Session(gpu, plan))
        self._engine_name = f"TensorRT {gpu.version} {precision}"
        self.backend = self._engine_name

    def run(self, value: Array, cancel: Cancellation) -> Floats:
        cancel.check()
        return self._cuda.run(lambda: self._session.run(value))

    def capture(self) -> None:
        """Launches later runs as one CUDA graph. It must have run before: a first run does work that is not kept."""
        self._cuda.run(self._session.capture)
        self.backend = f"{self._engine_name}, CUDA graph"

    def drop_graph(self) -> None:
        self._cuda.run(self._session.drop_graph)
        self.backend = self._engine_name

    def close(self) -> None:
        self._cuda.run(self._session.release)
