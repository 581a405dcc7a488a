"""A pre-norm transformer as ONNX nodes: the towers of SigLIP, CLIP and SmolVLM."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import TensorProto

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.graph import ONNX_RUNTIME, Graph
from wearbuddy_models.arrays import Array
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import Preprocessing


class Tower:
    """The tensors under `prefix`. Sizes that a config leaves out have transformers' defaults, or the weights' own."""

    def __init__(self, checkpoint: Checkpoint, prefix: str, config: Mapping[str, Any]) -> None:
        self._checkpoint = checkpoint
        self._prefix = prefix
        self.length, self.width = self["embeddings.position_embedding.weight"].shape
        self.layers = len({name.split(".layers.")[1].split(".")[0] for name in checkpoint.names(f"{prefix}.encoder.")})
        self.heads: int = config.get("num_attention_heads", 16 if config.get("model_type") == "smolvlm_vision" else 12)
        self.epsilon: float = config.get("layer_norm_eps", 1e-6)
        self._activate = activation(checkpoint, config.get("hidden_act", "gelu_pytorch_tanh"))

    def __getitem__(self, name: str) -> Any:
        return self._checkpoint[f"{self._prefix}.{name}"]

    @property
    def kernel(self) -> Any:
        """The patch embedding as a convolution. SigLIP 2's NaFlex models store it as a matrix."""
        weight = self["embeddings.patch_embedding.weight"]
        side = math.isqrt(weight.shape[1] // 3)
        return weight if weight.ndim == 4 else weight.reshape(-1, side, side, 3).transpose(0, 3, 1, 2)

    @property
    def patch(self) -> int:
        return int(self.kernel.shape[-1])

    @property
    def grid(self) -> int:
        """Patches along each side of a picture."""
        return math.isqrt(self.length)

    def embed_pixels(self, graph: Graph, preprocessing: Preprocessing) -> str:
        bias = "embeddings.patch_embedding.bias"
        weights = [self.kernel, *([self[bias]] if f"{self._prefix}.{bias}" in self._checkpoint else [])]
        patches = graph.op("Conv", normalised_pixels(graph, preprocessing), *weights, strides=[self.patch] * 2)
        return graph.transpose(graph.reshape(patches, 1, self.width, self.grid**2), 0, 2, 1)

    @property
    def token_table(self) -> Any:
        return self["embeddings.token_embedding.weight"]

    def embed_tokens(self, graph: Graph, ids: str) -> str:
        return graph.lookup(self.token_table, ids)

    def encode(
        self, graph: Graph, embedded: str, final_norm: str, *, first_norm: str = "", causal: bool = False
    ) -> str:
        """[1, length, width] in and out."""
        state = graph.op("Add", embedded, self["embeddings.position_embedding.weight"])
        if first_norm:
            state = self.norm(graph, state, first_norm)
        for number in range(self.layers):
            layer = f"encoder.layers.{number}"
            attended = self._attention(
                graph, self.norm(graph, state, f"{layer}.layer_norm1"), f"{layer}.self_attn", causal
            )
            state = graph.op("Add", state, attended)
            state = graph.op(
                "Add", state, self.mlp(graph, self.norm(graph, state, f"{layer}.layer_norm2"), f"{layer}.mlp")
            )
        return self.norm(graph, state, final_norm)

    def norm(self, graph: Graph, value: str, name: str) -> str:
        return graph.layer_norm(value, self[f"{name}.weight"], self[f"{name}.bias"], self.epsilon)

    def linear(self, graph: Graph, value: str, name: str) -> str:
        return graph.linear(value, self[f"{name}.weight"], self[f"{name}.bias"])

    def mlp(self, graph: Graph, value: str, name: str) -> str:
        return self.linear(graph, self._activate(graph, self.linear(graph, value, f"{name}.fc1")), f"{name}.fc2")

    def split_heads(self, graph: Graph, value: str, *axes: int) -> str:
        return graph.transpose(graph.reshape(value, 1, self.length, self.heads, self.width // self.heads), *axes)

    def _attention(self, graph: Graph, value: str, name: str, causal: bool) -> str:
        queries, keys, values = (self.linear(graph, value, f"{name}.{part}_proj") for part in "qkv")
        mask = np.triu(np.full((1, 1, self.length, self.length), -1e4, np.float32), 1) if causal else None
        mixed = attend(graph, queries, keys, values, self.length, self.width, self.heads, mask=mask)
        return self.linear(graph, mixed, f"{name}.out_proj")


def attend(
    graph: Graph,
    queries: str,
    keys: str,
    values: str,
    length: int,
    width: int,
    heads: int,
    *,
    mask: str | Array | None = None,
) -> str:
    """Attention with several heads: [1, length, width] in and out. `mask` is added to the scores."""
    if graph.precision == "int8" and mask is None:  # the fused operator never holds the whole matrix of scores
        return graph.op("MultiHeadAttention", queries, keys, values, domain=ONNX_RUNTIME, num_heads=heads)

    def by_head(value: str, *axes: int) -> str:
        return graph.transpose(graph.reshape(value, 1, length, heads, width // heads), *axes)

    # Scaled before the product, which could overflow in FP16.
    queries = graph.op("Mul", queries, (width // heads) ** -0.5)
    scores = graph.op("MatMul", by_head(queries, 0, 2, 1, 3), by_head(keys, 0, 2, 3, 1))
    if mask is not None:
        scores = graph.op("Add", scores, mask)
    mixed = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), by_head(values, 0, 2, 1, 3))
    return graph.reshape(graph.transpose(mixed, 0, 2, 1, 3), 1, length, width)


def normalised_pixels(graph: Graph, preprocessing: Preprocessing) -> str:
    """From the graph's uint8 input to [1, 3, height, width] floats."""
    width, height = preprocessing.width_and_height
    pixels = graph.op("Cast", graph.input("pixels", TensorProto.UINT8, [1, height, width, 3]), to=TensorProto.FLOAT)
    mean, std = (255 * np.array(x, np.float32).reshape(3, 1, 1) for x in (preprocessing.mean, preprocessing.std))
    return graph.op("Div", graph.op("Sub", graph.transpose(pixels, 0, 3, 1, 2), mean), std)


def activation(checkpoint: Checkpoint, name: str) -> Callable[[Graph, str], str]:
    if name not in _ACTIVATIONS:
        raise ModelError(f"{checkpoint.name} uses the activation {name}, which cannot be exported.")
    return _ACTIVATIONS[name]


def _gelu(graph: Graph, x: str) -> str:
    """The tanh form, in the order of operations that ONNX Runtime recognises and fuses."""
    cubic = graph.op("Add", x, graph.op("Mul", graph.op("Pow", x, 3.0), 0.044715))
    gate = graph.op("Add", graph.op("Tanh", graph.op("Mul", cubic, math.sqrt(2 / math.pi))), 1.0)
    return graph.op("Mul", graph.op("Mul", x, 0.5), gate)


def _exact_gelu(graph: Graph, x: str) -> str:
    gate = graph.op("Add", graph.op("Erf", graph.op("Div", x, math.sqrt(2))), 1.0)
    return graph.op("Mul", graph.op("Mul", x, gate), 0.5)


def _quick_gelu(graph: Graph, x: str) -> str:
    return graph.op("Mul", x, graph.op("Sigmoid", graph.op("Mul", x, 1.702)))


_ACTIVATIONS = {"gelu_pytorch_tanh": _gelu, "gelu": _exact_gelu, "quick_gelu": _quick_gelu}
