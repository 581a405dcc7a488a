"""What all mmproj files have in common. With one, stock llama.cpp reads pictures."""

from pathlib import Path
from typing import Protocol

import gguf

from wearbuddy_models.manifest import Preprocessing


class _Tower(Protocol):
    width: int
    layers: int
    heads: int
    epsilon: float

    @property
    def patch(self) -> int: ...


def start_mmproj(
    path: Path, kind: str, tower: _Tower, preprocessing: Preprocessing, hidden: int, token_width: int
) -> gguf.GGUFWriter:
    """`hidden` is the width inside the tower's feed-forward layers."""
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_type("mmproj")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(kind)
    writer.add_vision_projection_dim(token_width)
    writer.add_vision_image_mean(preprocessing.mean)
    writer.add_vision_image_std(preprocessing.std)
    writer.add_vision_patch_size(tower.patch)
    writer.add_vision_embedding_length(tower.width)
    writer.add_vision_feed_forward_length(hidden)
    writer.add_vision_block_count(tower.layers)
    writer.add_vision_head_count(tower.heads)
    writer.add_vision_attention_layernorm_eps(tower.epsilon)
    writer.add_vision_use_gelu(True)
    return writer
