"""SmolVLM's vision tower as the mmproj file with which stock llama.cpp reads pictures."""

from pathlib import Path

import gguf

from wearbuddy_export.gguf_text import add_tensor, finish
from wearbuddy_export.transformer import Tower
from wearbuddy_models.arrays import Floats
from wearbuddy_models.manifest import Preprocessing

_LAYER_PARTS = {
    "layer_norm1": "ln1",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.out_proj": "attn_out",
    "layer_norm2": "ln2",
    "mlp.fc1": "ffn_up",
    "mlp.fc2": "ffn_down",
}


def write_mmproj(tower: Tower, preprocessing: Preprocessing, shuffle: int, projection: Floats, path: Path) -> None:
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_type("mmproj")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(len(projection))
    writer.add_vision_projector_scale_factor(shuffle)
    writer.add_vision_image_size(preprocessing.size)
    writer.add_vision_preproc_image_size(0)  # no tiling: a frame costs as few tokens as llama.cpp allows
    writer.add_vision_image_mean(preprocessing.mean)
    writer.add_vision_image_std(preprocessing.std)
    writer.add_vision_patch_size(tower.patch)
    writer.add_vision_embedding_length(tower.width)
    writer.add_vision_feed_forward_length(len(tower["encoder.layers.0.mlp.fc1.bias"]))
    writer.add_vision_block_count(tower.layers)
    writer.add_vision_head_count(tower.heads)
    writer.add_vision_attention_layernorm_eps(tower.epsilon)
    writer.add_vision_use_gelu(True)

    modules = {"embeddings.patch_embedding": "v.patch_embd", "post_layernorm": "v.post_ln"}
    for number in range(tower.layers):
        modules |= {
            f"encoder.layers.{number}.{ours}": f"v.blk.{number}.{theirs}" for ours, theirs in _LAYER_PARTS.items()
        }
    for source, target in modules.items():
        for part in ("weight", "bias"):
            add_tensor(writer, f"{target}.{part}", tower[f"{source}.{part}"])
    add_tensor(writer, "v.position_embd.weight", tower["embeddings.position_embedding.weight"])
    add_tensor(writer, "mm.model.fc.weight", projection)
    finish(writer)
