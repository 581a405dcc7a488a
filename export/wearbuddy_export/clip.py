"""The heads of CLIP."""

import numpy as np
from onnx import TensorProto

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.graph import Graph
from wearbuddy_export.transformer import Tower
from wearbuddy_models.manifest import Calibration, Preprocessing
from wearbuddy_models.prompt import WHOLE, Box

_DEFAULTS = {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5}


class Clip:
    """It pools through a class token, so it has no regions."""

    calibration = Calibration(eps=0.27, novelty=0.08, seen=0.04)  # eps is MyBuddy's; the rest is not measured
    views: tuple[Box, ...] = (WHOLE,)

    def __init__(self, checkpoint: Checkpoint, prefix: str = "") -> None:
        config = checkpoint.config
        self.vision = Tower(checkpoint, f"{prefix}vision_model", _DEFAULTS | config.get("vision_config", {}))
        self.text = Tower(
            checkpoint, f"{prefix}text_model", _DEFAULTS | {"num_attention_heads": 8} | config.get("text_config", {})
        )
        self._projections = [checkpoint[f"{prefix}{side}_projection.weight"] for side in ("visual", "text")]
        self.dimensions = len(self._projections[0])

    def embed_image(self, graph: Graph, preprocessing: Preprocessing) -> str:
        states = self.image_states(graph, preprocessing, "pre_layrnorm")  # sic
        return graph.linear(graph.op("Gather", states, np.array(0, np.int64), axis=1), self._projections[0])

    def image_states(self, graph: Graph, preprocessing: Preprocessing, first_norm: str) -> str:
        """The class token's, and then each patch's."""
        tower = self.vision
        start = tower["embeddings.class_embedding"].reshape(1, 1, -1)
        embedded = graph.op("Concat", start, tower.embed_pixels(graph, preprocessing), axis=1)
        return tower.encode(graph, embedded, "post_layernorm", first_norm=first_norm)

    def embed_text(self, graph: Graph, ids: str) -> str:
        states = self.text.encode(graph, self.text.embed_tokens(graph, ids), "final_layer_norm", causal=True)
        # The end token is the last of the vocabulary, and also pads. The slope makes its first place win.
        last = np.array([[len(self.text.token_table) - 1]], np.int32)
        slope = np.arange(self.text.length, 0, -1, dtype=np.float32)[None]
        ends = graph.op("Cast", graph.op("Equal", ids, last), to=TensorProto.FLOAT)
        end = graph.op("ArgMax", graph.op("Mul", ends, slope), axis=1, keepdims=0)
        return graph.linear(graph.reshape(graph.op("Gather", states, end, axis=1), 1, -1), self._projections[1])
