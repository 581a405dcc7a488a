"""Qwen3.5: a tower that takes a picture of any size, and a text model whose layers are mostly recurrent."""

from pathlib import Path

import gguf
import numpy as np

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.gguf_mmproj import start_mmproj
from wearbuddy_export.gguf_text import TextModel, add_tensor, finish
from wearbuddy_export.graph import Graph
from wearbuddy_export.qwen_tower import MERGE, QwenTower
from wearbuddy_models.arrays import Floats
from wearbuddy_models.manifest import Capabilities, ChatFormat, Preprocessing, TowerSize

# Rows and columns of tokens, at about 3:2, between cameras' 4:3 and 16:9. The last is large enough to point in.
_GRIDS = ((13, 20), (8, 12), (26, 40))
_BLOCK_PARTS = {
    "norm1": "ln1",
    "attn.qkv": "attn_qkv",
    "attn.proj": "attn_out",
    "norm2": "ln2",
    "mlp.linear_fc1": "ffn_up",
    "mlp.linear_fc2": "ffn_down",
}


class Qwen:
    chat = ChatFormat(
        begin="",
        user="<|im_start|>user\n",
        assistant="<|im_start|>assistant\n<think>\n\n</think>\n\n",  # an empty thought turns thinking off
        earlier_assistant="<|im_start|>assistant\n",
        before_text="",
        end_turn="<|im_end|>\n",
        before_picture="<|vision_start|>",
        after_picture="<|vision_end|>",
    )
    capabilities = Capabilities(form="prompted", grounding=True)
    batch = 512
    needs_trial = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._tower = tower = QwenTower(checkpoint)
        self.width = len(tower["merger.linear_fc2.bias"])
        side = tower.patch * MERGE
        self.sizes = [
            TowerSize(
                preprocessing=checkpoint.preprocessing(columns * side, rows * side),
                tokens_per_picture=rows * columns,
                grid=(rows, columns),
                tower={},
            )
            for rows, columns in _GRIDS
        ]

    def embed_picture(self, graph: Graph, preprocessing: Preprocessing) -> str:
        return self._tower.embed_picture(graph, preprocessing)

    def write_mmproj(self, path: Path) -> None:
        tower = self._tower
        hidden = len(tower["blocks.0.mlp.linear_fc1.bias"])
        preprocessing = self.sizes[0].preprocessing
        writer = start_mmproj(path, gguf.VisionProjectorType.QWEN3VL, tower, preprocessing, hidden, self.width)
        writer.add_vision_image_size(tower.trained_side * tower.patch)
        writer.add_vision_spatial_merge_size(MERGE)
        modules = {"merger.norm": "v.post_ln", "merger.linear_fc1": "mm.0", "merger.linear_fc2": "mm.2"}
        for number in range(tower.layers):
            for ours, theirs in _BLOCK_PARTS.items():
                modules[f"blocks.{number}.{ours}"] = f"v.blk.{number}.{theirs}"
        for source, target in modules.items():
            for part in ("weight", "bias"):
                add_tensor(writer, f"{target}.{part}", tower[f"{source}.{part}"])
        kernel = tower["patch_embed.proj.weight"]
        add_tensor(writer, "v.patch_embd.weight", kernel[:, :, 0])
        add_tensor(writer, "v.patch_embd.weight.1", kernel[:, :, 1])
        add_tensor(writer, "v.patch_embd.bias", tower["patch_embed.proj.bias"])
        add_tensor(writer, "v.position_embd.weight", tower["pos_embed.weight"])
        finish(writer)

    def write_text_model(self, path: Path) -> None:
        model = TextModel(self._checkpoint, "model.language_model.", gguf.MODEL_ARCH.QWEN35, path)
        config = model.config
        writer = model.writer
        rotated = model.rope.get("partial_rotary_factor", config.get("partial_rotary_factor", 0.25))
        writer.add_rope_dimension_count(int(model.head_size * rotated))
        writer.add_rope_dimension_sections([*model.rope.get("mrope_section", (11, 11, 10)), 0])
        writer.add_full_attention_interval(config["layer_types"].index("full_attention") + 1)
        writer.add_ssm_conv_kernel(config["linear_conv_kernel_dim"])
        writer.add_ssm_state_size(config["linear_key_head_dim"])
        writer.add_ssm_group_count(config["linear_num_key_heads"])
        writer.add_ssm_time_step_rank(config["linear_num_value_heads"])
        writer.add_ssm_inner_size(config["linear_num_value_heads"] * config["linear_value_head_dim"])
        model.add_tokenizer("qwen35", begin="<|endoftext|>", end="<|im_end|>")
        for source in model.tensors:
            layer, _, part = source.partition("linear_attn.")
            if part:
                renamed = part.replace("dt_bias", "dt_proj.bias")
                model.add(f"{layer}linear_attn.{renamed}", _recurrent_tensor(model, part, model[source]))
            elif source.endswith("norm.weight"):
                model.add(source, model[source] + 1)  # stored as the difference from 1
            else:
                model.add(source, model[source])
        finish(writer)


def _recurrent_tensor(model: TextModel, part: str, tensor: Floats) -> Floats:
    """A recurrent layer's tensor, as llama.cpp reads it."""
    groups = model.config["linear_num_key_heads"]
    heads = model.config["linear_num_value_heads"]

    def tiled(rows: Floats) -> Floats:
        """transformers keeps the value heads of each key head together; llama.cpp cycles through the key heads."""
        return rows.reshape(groups, heads // groups, -1).swapaxes(0, 1).reshape(rows.shape)

    if part in ("in_proj_qkv.weight", "conv1d.weight"):
        queries_and_keys, values = np.split(tensor.squeeze(), [2 * groups * model.config["linear_key_head_dim"]])
        return np.concatenate([queries_and_keys, tiled(values)])
    if part == "out_proj.weight":
        return tiled(tensor.T).T
    if part == "A_log":
        return tiled(-np.exp(tensor))
    if part == "norm.weight":  # all heads share it
        return tensor
    return tiled(tensor)
