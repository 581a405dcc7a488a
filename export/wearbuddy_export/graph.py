"""A small builder for ONNX graphs at opset 17, the newest that TensorRT 8.6 reads."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from wearbuddy_export.shared_weights import SharedWeights
from wearbuddy_models.arrays import Array
from wearbuddy_models.manifest import EncoderPrecision

OPSET = 17
IR_VERSION = 8
ONNX_RUNTIME = "com.microsoft"  # its own operators: only int8 graphs, which nothing else runs, may use them
# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which full-range weights overflow.
_WEIGHT_RANGE = 63
_SHARED_ABOVE = 1024  # bytes. Shapes and scalars must be in the graph, for its own shapes to be inferred.


class Graph:
    """Values are named by strings. An array given as an input becomes a constant, kept in `shared` if it is large."""

    def __init__(self, precision: EncoderPrecision, shared: SharedWeights | None = None) -> None:
        self.precision = precision
        self._shared = shared
        opsets = [helper.make_opsetid("", OPSET)]
        if precision == "int8":
            opsets.append(helper.make_opsetid(ONNX_RUNTIME, 1))
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [], []),
            opset_imports=opsets,
            ir_version=IR_VERSION,
            producer_name="wearbuddy",
        )
        self._graph = self._model.graph

    def input(self, name: str, element: int, shape: Sequence[int]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def op(self, kind: str, *inputs: str | Array | float, **attributes: Any) -> str:
        return self._node(kind, inputs, 1, attributes)[0]

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, np.array(shape, np.int64))

    def transpose(self, value: str, *axes: int) -> str:
        return self.op("Transpose", value, perm=axes)

    def halves(self, value: str) -> list[str]:
        """The two halves of the last axis."""
        return self._node("Split", [value], 2, {"axis": -1})

    def lookup(self, table: Array, ids: str) -> str:
        """The rows of a table of embeddings. An int8 graph keeps the table in FP16."""
        if self.precision == "fp32":
            return self.op("Gather", table, ids)
        return self.op("Cast", self.op("Gather", table.astype(np.float16), ids), to=TensorProto.FLOAT)

    def layer_norm(self, value: str, weight: Array, bias: Array, epsilon: float) -> str:
        # The native operator: written out, it overflows in FP16.
        return self.op("LayerNormalization", value, weight, bias, epsilon=epsilon)

    def linear(self, value: str, weight: Array, bias: Array | None = None) -> str:
        """`weight` is [outputs, inputs], as checkpoints store it."""
        product = (
            self.op("MatMul", value, weight.T) if self.precision == "fp32" else self._int8_product(value, weight.T)
        )
        return product if bias is None else self.op("Add", product, bias)

    def _int8_product(self, value: str, weight: Array) -> str:
        """Each token is scaled by its own peak first, or one outlier token would coarsen all the others."""
        peaks = self.op("Add", self.op("ReduceMax", self.op("Abs", value), axes=[-1]), 1e-12)
        quantised, step, zero = self._node("DynamicQuantizeLinear", [self.op("Div", value, peaks)], 3, {})
        scales = (np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_RANGE).astype(np.float32)
        weight = np.rint(weight / scales).astype(np.int8)
        product = self.op("MatMulInteger", quantised, weight, zero, np.zeros(len(scales), np.int8))
        product = self.op("Mul", self.op("Cast", product, to=TensorProto.FLOAT), self.op("Mul", step, scales))
        return self.op("Mul", product, peaks)

    def include(self, model: onnx.ModelProto, feed: Callable[[str], str], output: str) -> str:
        """Adds another model's nodes, in its opset. `feed` gives the value for each of its inputs, by name."""
        own = onnx.compose.add_prefix(model, "own/").graph
        constants = {tensor.name for tensor in own.initializer}
        for given in (each for each in own.input if each.name not in constants):
            value = self.op("Cast", feed(given.name), to=given.type.tensor_type.elem_type)
            self._graph.node.append(helper.make_node("Identity", [value], [given.name]))
        self._graph.node.extend(own.node)
        self._graph.initializer.extend(own.initializer)
        del self._model.opset_import[:]
        self._model.opset_import.extend(model.opset_import)
        self._model.functions.extend(model.functions)
        return self.op("Cast", f"own/{output}", to=TensorProto.FLOAT)

    def save(self, path: Path, value: str, name: str, shape: Sequence[int]) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        onnx.save(self._model, path)

    def _node(
        self, kind: str, inputs: Sequence[str | Array | float], outputs: int, attributes: dict[str, Any]
    ) -> list[str]:
        name = f"{kind}_{len(self._graph.node)}"
        results = [f"{name}:{number}" for number in range(outputs)]
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._graph.node.append(helper.make_node(kind, names, results, name, **attributes))
        return results

    def constant(self, value: Array | float) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float32)
        shared = self._shared if array.nbytes > _SHARED_ABOVE else None
        tensor = shared.tensor(name, array) if shared else numpy_helper.from_array(array, name)
        self._graph.initializer.append(tensor)
        return tensor.name
