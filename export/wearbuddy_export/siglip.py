"""SigLIP's image and text towers as the index encoder."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import numpy as np
from onnx import TensorProto
from tokenizers import Tokenizer

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.graph import Graph
from wearbuddy_export.transformer import Tower
from wearbuddy_models.manifest import Calibration, EncoderPrecision, IndexManifest
from wearbuddy_models.prompt import WHOLE, Box

# Measured on siglip-base-patch16-224; docs/measurements.md has the method.
CALIBRATION = Calibration(eps=0.06, novelty=0.08, seen=0.051)
_REGIONS_PER_SIDE = 4
_REGION_SIDE = 0.36  # of the frame's, so that neighbouring regions overlap


def export_index(checkpoint: Checkpoint, folder: Path, report: Callable[[str], None]) -> IndexManifest:
    checkpoint.require_type("index", "siglip")
    vision = Tower(checkpoint, "vision_model", checkpoint.config.get("vision_config", {}))
    text = Tower(checkpoint, "text_model", checkpoint.config.get("text_config", {}))
    precisions = get_args(EncoderPrecision)
    pad = checkpoint.json("tokenizer_config.json")["pad_token"]
    manifest = IndexManifest(
        source=checkpoint.source,
        preprocessing=checkpoint.preprocessing(vision.grid * vision.patch),
        dimensions=vision.width,
        views=_views(vision.grid),
        image={precision: f"index-image.{precision}.onnx" for precision in precisions},
        text={precision: f"index-text.{precision}.onnx" for precision in precisions},
        tokenizer="index-tokenizer.json",
        text_length=text.length,
        pad_token=Tokenizer.from_file(str(checkpoint.file("tokenizer.json"))).token_to_id(pad),
        calibration=CALIBRATION,
    )
    shutil.copyfile(checkpoint.file("tokenizer.json"), folder / manifest.tokenizer)
    for precision in precisions:
        report(manifest.image[precision])
        _write_image(vision, Graph(precision), manifest, folder / manifest.image[precision])
        report(manifest.text[precision])
        _write_text(text, Graph(precision), manifest.dimensions, folder / manifest.text[precision])
    return manifest


def _views(grid: int) -> tuple[Box, ...]:
    side = round(_REGION_SIDE * grid)
    starts = np.linspace(0, grid - side, _REGIONS_PER_SIDE).round().tolist()
    return WHOLE, *(Box(x / grid, y / grid, (x + side) / grid, (y + side) / grid) for y in starts for x in starts)


def _write_image(tower: Tower, graph: Graph, manifest: IndexManifest, path: Path) -> None:
    patches = tower.encode(graph, tower.embed_pixels(graph, manifest.preprocessing), "post_layernorm")
    graph.save(path, _pool(tower, graph, patches, manifest.views), "embeddings", [len(manifest.views), tower.width])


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
    scores = graph.op("MatMul", query * np.float32(query.shape[-1] ** -0.5), keys)
    scores = graph.op("Add", scores, masks.reshape(1, 1, len(views), -1))
    pooled = graph.op("MatMul", graph.op("Softmax", scores, axis=-1), values)
    pooled = graph.reshape(graph.transpose(pooled, 0, 2, 1, 3), -1, tower.width)
    pooled = tower.linear(graph, pooled, "head.attention.out_proj")
    return graph.op("Add", pooled, tower.mlp(graph, tower.norm(graph, pooled, "head.layernorm"), "head.mlp"))


def _write_text(tower: Tower, graph: Graph, dimensions: int, path: Path) -> None:
    ids = graph.input("token_ids", TensorProto.INT32, [1, tower.length])
    table = tower["embeddings.token_embedding.weight"]
    if graph.precision == "fp32":
        embedded = graph.op("Gather", table, ids)
    else:
        embedded = graph.op("Cast", graph.op("Gather", table.astype(np.float16), ids), to=TensorProto.FLOAT)
    states = tower.encode(graph, embedded, "final_layer_norm")
    last = graph.op("Gather", states, np.array(tower.length - 1, np.int64), axis=1)
    graph.save(path, tower.linear(graph, last, "head"), "embedding", [1, dimensions])
