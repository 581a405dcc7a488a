"""FP16 that cannot overflow, for a strongly typed TensorRT network, which takes its types from the graph."""

from collections import Counter

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_HALVED = ("MatMul", "Gemm", "Conv")


def to_mixed_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Only the products are halved, in place. Norms, softmax and the residual stream, which overflow, stay FP32."""
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    uses = Counter(name for node in graph.node for name in node.input)
    nodes = []
    halved = set[str]()
    for node in graph.node:
        if node.op_type not in _HALVED:
            nodes.append(node)
            continue
        for place, name in enumerate(node.input):
            if name in constants and uses[name] == 1:
                tensor = constants[name]
                tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name))
            elif name:
                node.input[place] = f"{name}/half"
                if name not in halved:
                    halved.add(name)
                    nodes.append(helper.make_node("Cast", [name], [f"{name}/half"], to=TensorProto.FLOAT16))
        result = node.output[0]
        node.output[0] = f"{result}/product"
        nodes += [node, helper.make_node("Cast", [node.output[0]], [result], to=TensorProto.FLOAT)]
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(copies)
    return model
