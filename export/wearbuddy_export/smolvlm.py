"""SmolVLM as the language model: its tower in ONNX, and its text model and mmproj in GGUF."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.gguf_mmproj import write_mmproj
from wearbuddy_export.gguf_text import quantise, write_text_model
from wearbuddy_export.graph import Graph
from wearbuddy_export.transformer import Tower
from wearbuddy_models.arrays import Floats
from wearbuddy_models.manifest import (
    Capabilities,
    ChatFormat,
    EncoderPrecision,
    LanguageManifest,
    Preprocessing,
    Quantisation,
)

CHAT = ChatFormat(
    begin="<|im_start|>",
    user="User:",
    assistant="Assistant:",
    before_text=" ",
    end_turn="<end_of_utterance>\n",
    before_picture="<fake_token_around_image><global-img>",
    after_picture="<fake_token_around_image>",
)


def export_language(checkpoint: Checkpoint, folder: Path, report: Callable[[str], None]) -> LanguageManifest:
    checkpoint.require_type("language", "smolvlm", "idefics3")
    tower = Tower(checkpoint, "model.vision_model", checkpoint.config["vision_config"])
    projection = checkpoint["model.connector.modality_projection.proj.weight"]
    shuffle: int = checkpoint.config.get("scale_factor", 2)
    manifest = LanguageManifest(
        source=checkpoint.source,
        preprocessing=checkpoint.preprocessing(checkpoint.config["vision_config"]["image_size"]),
        tokens_per_picture=(tower.grid // shuffle) ** 2,
        width=len(projection),
        tower={precision: f"tower.{precision}.onnx" for precision in get_args(EncoderPrecision)},
        weights={kind: f"language.{kind}.gguf" for kind in get_args(Quantisation)},
        mmproj="mmproj.F16.gguf",
        chat=CHAT,
        capabilities=Capabilities(form="scored"),
    )
    for precision, name in manifest.tower.items():
        report(name)
        _write_tower(tower, Graph(precision), manifest.preprocessing, shuffle, projection, folder / name)
    report(manifest.mmproj)
    write_mmproj(tower, manifest.preprocessing, shuffle, projection, folder / manifest.mmproj)
    for kind, name in manifest.weights.items():
        report(name)
        if kind == "F16":
            write_text_model(checkpoint, folder / name)
        else:
            quantise(folder / manifest.weights["F16"], folder / name, kind)
    return manifest


def _write_tower(
    tower: Tower, graph: Graph, preprocessing: Preprocessing, shuffle: int, projection: Floats, path: Path
) -> None:
    patches = tower.encode(graph, tower.embed_pixels(graph, preprocessing), "post_layernorm")
    # Pixel shuffle: each square of patches becomes one token.
    side = tower.grid // shuffle
    squares = graph.transpose(graph.reshape(patches, side, shuffle, side, shuffle * tower.width), 0, 2, 1, 3)
    tokens = graph.linear(graph.reshape(squares, side * side, -1), projection)
    graph.save(path, tokens, "tokens", [side * side, len(projection)])
