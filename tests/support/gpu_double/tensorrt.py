"""TensorRT as documented for DOUBLE_VERSION. An engine is its ONNX file, which ONNX Runtime executes."""

import os

import numpy as np
import onnx
import onnxruntime
from double import FAULTS, memory, record, recorded, rule
from pycuda.driver import streams

__version__ = os.environ["DOUBLE_VERSION"]
_MAJOR = int(__version__.split(".")[0])


class _Enum:
    def __init__(self, name, **values):
        self.name, self.values = name, values

    def __getattr__(self, member):
        if member not in self.values:
            raise AttributeError(member)
        record(f"{self.name}.{member}")
        return type(self.name, (int,), {})(self.values[member])


BuilderFlag = _Enum("BuilderFlag", **({"FP16": 0} if _MAJOR < 11 else {}))
NetworkDefinitionCreationFlag = _Enum("NetworkDefinitionCreationFlag", **({"EXPLICIT_BATCH": 0} if _MAJOR < 11 else {}))
MemoryPoolType, TensorIOMode = _Enum("MemoryPoolType", WORKSPACE=0), _Enum("TensorIOMode", INPUT=1)


class DataType(str):
    pass


class INetworkDefinition:
    model = None


def nptype(dtype):
    record("nptype")
    return {"tensor(uint8)": np.uint8, "tensor(int32)": np.int32, "tensor(float)": np.float32}[dtype]


@recorded
class Logger:
    def __init__(self, _severity):
        pass


Logger.WARNING = type("Severity", (), {})()


@recorded
class Builder:
    def __init__(self, _logger):
        if "Builder" in FAULTS:
            raise TypeError("pybind11::init(): factory function returned nullptr")

    def create_network(self, flags):
        rule(flags == (_MAJOR < 10), "EXPLICIT_BATCH is needed on 8 alone")
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def build_serialized_network(self, network, config):
        rule(config.workspace and config.cache, "the workspace is not capped, or there is no timing cache")
        if "abort" in FAULTS:
            os.abort()
        halves = any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in network.model.graph.initializer)
        rule(not (halves and _MAJOR < 11), "strong typing is incomplete before 10.12")
        return memoryview((b"H" if config.half or halves else b"F") + network.model.SerializeToString())


@recorded
class OnnxParser:
    num_errors = property(lambda _: 1)

    def __init__(self, network, _logger):
        self._network = network

    def parse(self, data):
        onnx.checker.check_model(data, full_check=True)
        self._network.model = onnx.load_from_string(data)
        return True

    def get_error(self, _number):
        return "In node 7: unsupported"


@recorded
class IBuilderConfig:
    workspace = cache = half = None

    def set_memory_pool_limit(self, _pool, size):
        self.workspace = size

    def set_flag(self, _flag):
        self.half = True

    def create_timing_cache(self, data):
        return ITimingCache() if data in (b"", b"timings") else None

    def set_timing_cache(self, cache, _ignore_mismatch):
        self.cache = cache
        return True


@recorded
class ITimingCache:
    def serialize(self):
        return memoryview(b"timings")


@recorded
class Runtime:
    def __init__(self, _logger):
        pass

    def deserialize_cuda_engine(self, plan):
        engine = ICudaEngine()
        engine.half, engine.session = plan[:1] == b"H", onnxruntime.InferenceSession(plan[1:])
        engine.tensors = {each.name: each for each in (*engine.session.get_outputs(), *engine.session.get_inputs())}
        return engine


@recorded
class ICudaEngine:
    num_io_tensors = property(lambda self: len(self.tensors))

    def get_tensor_name(self, number):
        return list(self.tensors)[number]

    def get_tensor_mode(self, name):
        return 1 if name == self.session.get_inputs()[0].name else 2

    def get_tensor_dtype(self, name):
        return DataType(self.tensors[name].type)

    def create_execution_context(self):
        context = IExecutionContext()
        context.engine, context.addresses = self, {}
        return context


@recorded
class IExecutionContext:
    def get_tensor_shape(self, name):
        return self.engine.tensors[name].shape

    def set_tensor_address(self, name, address):
        rule(address in memory, "that is no device address")
        self.addresses[name] = address
        return True

    def execute_async_v3(self, stream):
        rule(self.addresses.keys() == self.engine.tensors.keys(), "a tensor has no address")
        rule(stream in streams, "the default stream was used")
        streams[stream].queue.append(self._compute)
        return True

    def _compute(self):
        output, given = self.engine.tensors.values()
        value = memory[self.addresses[given.name]].view(nptype(given.type)).reshape(given.shape)
        wrong = "constant" in FAULTS or (self.engine.half and "half" in FAULTS)
        (result,) = self.engine.session.run(None, {given.name: np.ones_like(value) if wrong else value})
        memory[self.addresses[output.name]][:] = result.ravel().view(np.uint8)
