"""A TensorRT engine with fixed shapes, one input and one output."""

from typing import Any

import numpy as np

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.tensorrt.gpu import Gpu, checked, the_gpu


class _Buffer:
    """Page-locked memory. An integrated GPU reads it in place; any other has a `device` copy."""

    def __init__(self, gpu: Gpu, shape: tuple[int, ...], dtype: Any) -> None:
        flags = gpu.cuda.host_alloc_flags.DEVICEMAP if gpu.integrated else 0
        self.host = gpu.cuda.pagelocked_empty(shape, dtype, mem_flags=flags)
        self.device = None if gpu.integrated else gpu.cuda.mem_alloc(self.host.nbytes)
        self.address = int(self.host.base.get_device_pointer() if self.device is None else self.device)


class _Session:
    """All that lives on the GPU. It is made, used and dropped on the GPU's thread."""

    def __init__(self, gpu: Gpu, plan: bytes) -> None:
        trt, self._cuda = gpu.trt, gpu.cuda
        self._runtime = trt.Runtime(gpu.logger)
        self._engine = engine = checked(self._runtime.deserialize_cuda_engine(plan), "load the engine")
        self._context = checked(engine.create_execution_context(), "make an execution context")
        self._stream = gpu.cuda.Stream()
        buffers = {}
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            shape = tuple(self._context.get_tensor_shape(name))
            if min(shape) < 1:
                raise ModelError(f"The engine's tensor {name} has no fixed shape.")
            buffer = _Buffer(gpu, shape, trt.nptype(engine.get_tensor_dtype(name)))
            checked(self._context.set_tensor_address(name, buffer.address), f"bind {name}")
            buffers[engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT] = buffer
        if engine.num_io_tensors != 2 or len(buffers) != 2:
            raise ModelError("The engine should have one input and one output.")
        self._input, self._output = buffers[True], buffers[False]

    def run(self, value: Array) -> Floats:
        if value.shape != self._input.host.shape:
            raise ModelError(f"The engine takes {self._input.host.shape}, not {value.shape}.")
        self._input.host[...] = value
        try:
            if self._input.device is not None:
                self._cuda.memcpy_htod_async(self._input.device, self._input.host, self._stream)
            checked(self._context.execute_async_v3(self._stream.handle), "run the engine")
            if self._output.device is not None:
                self._cuda.memcpy_dtoh_async(self._output.host, self._output.device, self._stream)
        finally:
            self._stream.synchronize()
        return np.array(self._output.host, np.float32)

    def release(self) -> None:
        """In the reverse order of their making, as TensorRT demands."""
        for name in reversed([*vars(self)]):
            delattr(self, name)


class TensorRtRunner:
    """A run cannot be stopped part-way, and lasts only tens of milliseconds."""

    def __init__(self, plan: bytes, precision: str) -> None:
        self._gpu = gpu = the_gpu()
        self._session = gpu.run(lambda: _Session(gpu, plan))
        self.backend = f"TensorRT {gpu.version} {precision}"

    def run(self, value: Array, cancel: Cancellation) -> Floats:
        cancel.check()
        return self._gpu.run(lambda: self._session.run(value))

    def close(self) -> None:
        self._gpu.run(self._session.release)
