"""The heads of SigLIP and SigLIP 2."""

import numpy as np

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.graph import Graph
from wearbuddy_export.transformer import Tower
from wearbuddy_models.manifest import Calibration, Preprocessing
from wearbuddy_models.prompt import WHOLE, Box

# Of each generation's base model. docs/measurements.md has the method.
CALIBRATION = Calibration(eps=0.06, novelty=0.08, seen=0.051)
_CALIBRATION_2 = Calibration(eps=0.055, novelty=0.072, seen=0.042, same=0.896, person=0.85, thing_lead=0.0)
_MULTILINGUAL_FROM = 100_000  # tokens. Nothing else in a config tells SigLIP 2 from SigLIP.
_REGIONS_PER_SIDE = 4
_REGION_SIDE = 0.36  # of the frame's, so that neighbouring regions overlap


class Siglip:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.vision = Tower(checkpoint, "vision_model", checkpoint.config.get("vision_config", {}))
        self.text = Tower(checkpoint, "text_model", checkpoint.config.get("text_config", {}))
        self.dimensions: int = self.vision.width
        self.views = _views(self.vision.grid)
        self.is_multilingual = checkpoint.config.get("text_config", {}).get("vocab_size", 0) >= _MULTILINGUAL_FROM
        self.calibration = _CALIBRATION_2 if self.is_multilingual else CALIBRATION

    def embed_image(self, graph: Graph, preprocessing: Preprocessing) -> str:
        patches = self.vision.encode(graph, self.vision.embed_pixels(graph, preprocessing), "post_layernorm")
        return _pool(self.vision, graph, patches, self.views)

    def embed_text(self, graph: Graph, ids: str) -> str:
        return self.embed_rows(graph, self.text.embed_tokens(graph, ids))

    def embed_rows(self, graph: Graph, rows: str) -> str:
        """The same, from the tokens' rows of the table."""
        states = self.text.encode(graph, rows, "final_layer_norm")
        return self.text.linear(
            graph, graph.op("Gather", states, np.array(self.text.length - 1, np.int64), axis=1), "head"
        )


def _views(grid: int) -> tuple[Box, ...]:
    side = round(_REGION_SIDE * grid)
    starts = np.linspace(0, grid - side, _REGIONS_PER_SIDE).round().tolist()
    return WHOLE, *(Box(x / grid, y / grid, (x + side) / grid, (y + side) / grid) for y in starts for x in starts)


def _pool(tower: Tower, graph: Graph, patches: str, views: tuple[Box, ...]) -> str:
    """The attention head, once for each view and masked to its patches: regions cost almost nothing extra."""
    masks = np.full((len(views), tower.grid, tower.grid), -1e4, np.float32)
    for mask, view in zip(masks, views, strict=True):
        x0, y0, x1, y1 = (round(edge * tower.grid) for edge in view)
        mask[y0:y1, x0:x1] = 0
    weights = np.split(tower["head.attention.in_proj_weight"], 3)
    biases = np.split(tower["head.attention.in_proj_bias"], 3)
    query = (weights[0] @ tower["head.probe"].ravel() + biases[0]).reshape(1, tower.heads, 1, -1)
    keys = tower.split_heads(graph, graph.linear(patches, weights[1], biases[1]), 0, 2, 3, 1)
    values = tower.split_heads(graph, graph.linear(patches, weights[2], biases[2]), 0, 2, 1, 3)
    # A row for each view from the start: TensorRT fuses attention only if no shape changes between its products.
    queries = np.repeat(query * np.float32(query.shape[-1] ** -0.5), len(views), axis=2)
    scores = graph.op("MatMul", queries, keys)
    scores = graph.op("Add", scores, masks.reshape(1, 1, len(views), -1))
    pooled = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), values)
    pooled = graph.reshape(graph.transpose(pooled, 0, 2, 1, 3), -1, tower.width)
    pooled = tower.linear(graph, pooled, "head.attention.out_proj")
    return graph.op("Add", pooled, tower.mlp(graph, tower.norm(graph, pooled, "head.layernorm"), "head.mlp"))
