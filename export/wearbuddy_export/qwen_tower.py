"""Qwen3.5's vision tower as ONNX nodes. With the picture's size fixed, all that depends on position is a constant."""

import math
from typing import Any

import numpy as np

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.graph import Graph
from wearbuddy_export.transformer import activation, attend, normalised_pixels
from wearbuddy_models.arrays import Floats
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import Preprocessing

MERGE = 2  # patches along each side of a token. llama.cpp knows no other number.


class QwenTower:
    epsilon = 1e-6

    def __init__(self, checkpoint: Checkpoint) -> None:
        config = checkpoint.config["vision_config"]
        if config.get("spatial_merge_size", MERGE) != MERGE or config.get("deepstack_visual_indexes"):
            raise ModelError(f"{checkpoint.name} merges its patches in a way that cannot be exported.")
        self._checkpoint = checkpoint
        self._activate = activation(checkpoint, config.get("hidden_act", "gelu_pytorch_tanh"))
        self._theta: float = (config.get("rope_parameters") or {}).get("rope_theta", 10000.0)
        places, self.width = self["pos_embed.weight"].shape
        self.trained_side = math.isqrt(places)
        self.layers: int = config["depth"]
        self.heads: int = config["num_heads"]
        self.patch: int = self["patch_embed.proj.weight"].shape[-1]

    def __getitem__(self, name: str) -> Any:
        return self._checkpoint[f"model.visual.{name}"]

    def embed_picture(self, graph: Graph, preprocessing: Preprocessing) -> str:
        """[tokens, the text model's width], row by row."""
        columns, rows = (side // self.patch for side in preprocessing.width_and_height)
        # The kernel spans two frames of video, and a still picture is both.
        kernel = self["patch_embed.proj.weight"].sum(axis=2)
        pixels = normalised_pixels(graph, preprocessing)
        patches = graph.op("Conv", pixels, kernel, self["patch_embed.proj.bias"], strides=[self.patch] * 2)
        state = graph.transpose(graph.reshape(patches, 1, self.width, rows * columns), 0, 2, 1)
        state = graph.op("Add", state, self._position_embeddings(rows, columns))
        angles = self._angles(rows, columns)
        turn = graph.constant(np.cos(angles)), graph.constant(np.sin(angles))
        for number in range(self.layers):
            block = f"blocks.{number}"
            normed = self._norm(graph, state, f"{block}.norm1")
            state = graph.op("Add", state, self._attention(graph, normed, f"{block}.attn", turn, rows * columns))
            hidden = self._linear(graph, self._norm(graph, state, f"{block}.norm2"), f"{block}.mlp.linear_fc1")
            output = self._linear(graph, self._activate(graph, hidden), f"{block}.mlp.linear_fc2")
            state = graph.op("Add", state, output)
        return self._merge(graph, state, rows // MERGE, columns // MERGE)

    def _merge(self, graph: Graph, state: str, rows: int, columns: int) -> str:
        """Each square of patches becomes one token."""
        patches = graph.reshape(self._norm(graph, state, "merger.norm"), rows, MERGE, columns, MERGE * self.width)
        squares = graph.reshape(graph.transpose(patches, 0, 2, 1, 3), rows * columns, -1)
        hidden = activation(self._checkpoint, "gelu")(graph, self._linear(graph, squares, "merger.linear_fc1"))
        return self._linear(graph, hidden, "merger.linear_fc2")

    def _attention(self, graph: Graph, value: str, name: str, turn: tuple[str, str], length: int) -> str:
        weights = np.split(self[f"{name}.qkv.weight"], 3)
        biases = np.split(self[f"{name}.qkv.bias"], 3)
        queries, keys, values = (graph.linear(value, *pair) for pair in zip(weights, biases, strict=True))
        queries, keys = (self._rotate(graph, each, turn, length) for each in (queries, keys))
        mixed = attend(graph, queries, keys, values, length, self.width, self.heads)
        return self._linear(graph, mixed, f"{name}.proj")

    def _rotate(self, graph: Graph, value: str, turn: tuple[str, str], length: int) -> str:
        """RoPE: the two halves of each head are turned against each other."""
        cosines, sines = turn
        first, second = graph.halves(graph.reshape(value, 1, length, self.heads, -1))
        turned_first = graph.op("Sub", graph.op("Mul", first, cosines), graph.op("Mul", second, sines))
        turned_second = graph.op("Add", graph.op("Mul", second, cosines), graph.op("Mul", first, sines))
        return graph.reshape(graph.op("Concat", turned_first, turned_second, axis=-1), 1, length, self.width)

    def _angles(self, rows: int, columns: int) -> Floats:
        """For each patch, half of its angles follow its row and half its column."""
        count = self.width // self.heads // 4
        frequencies = self._theta ** (-np.arange(count) / count)
        places = np.indices((rows, columns)).reshape(2, -1).T
        angles: Floats = (places[:, :, None] * frequencies).reshape(1, rows * columns, 1, -1).astype(np.float32)
        return angles

    def _position_embeddings(self, rows: int, columns: int) -> Floats:
        """The learnt square of embeddings, stretched bilinearly from corner to corner."""
        side = self.trained_side

        def shares(count: int) -> Floats:
            distances = np.abs(np.linspace(0, side - 1, count)[:, None] - np.arange(side))
            nearness: Floats = np.maximum(1 - distances, 0).astype(np.float32)
            return nearness

        table = self["pos_embed.weight"].reshape(side, side, self.width)
        stretched: Floats = np.einsum("ry,cx,yxw->rcw", shares(rows), shares(columns), table, optimize=True)
        return stretched.reshape(rows * columns, self.width)

    def _norm(self, graph: Graph, value: str, name: str) -> str:
        return graph.layer_norm(value, self[f"{name}.weight"], self[f"{name}.bias"], self.epsilon)

    def _linear(self, graph: Graph, value: str, name: str) -> str:
        return graph.linear(value, self[f"{name}.weight"], self[f"{name}.bias"])
