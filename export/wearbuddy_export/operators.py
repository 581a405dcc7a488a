"""What the oldest supported TensorRT can parse, checked without a GPU."""

import onnx

from wearbuddy_export.graph import OPSET

# Those of onnx-tensorrt's support matrix that encoders use. LayerNormalization came with 8.6, the rest by 8.4.
_PARSED = frozenset(
    """Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Ceil Clip Concat Constant ConstantOfShape Conv
    ConvTranspose Cos CumSum DepthToSpace Div Dropout Einsum Elu Equal Erf Exp Expand Flatten Floor Gather
    GatherElements GatherND Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual HardSigmoid Identity If
    InstanceNormalization IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax LpNormalization MatMul Max
    MaxPool Mean Min Mul Neg Not Or Pad Pow PRelu Range ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum Relu Reshape Resize Round ScatterElements ScatterND Shape Sigmoid Sign Sin Size Slice Softmax Softplus
    SpaceToDepth Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Unsqueeze Where Xor""".split()
)


def problems_for_tensorrt_8(model: onnx.ModelProto) -> list[str]:
    opset = next(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    unknown = {node.op_type for node in model.graph.node if node.domain or node.op_type not in _PARSED}
    return [
        *([f"its opset is {opset}, above {OPSET}"] if opset > OPSET else []),
        *([f"it uses {', '.join(sorted(unknown))}"] if unknown else []),
    ]


def spells_out_layer_norm(model: onnx.ModelProto) -> bool:
    """As a mean of squares, which overflows in FP16."""
    squares = {node.output[0] for node in model.graph.node if node.op_type == "Pow"}
    return any(node.op_type == "ReduceMean" and node.input[0] in squares for node in model.graph.node)
