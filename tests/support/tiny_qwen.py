"""Qwen3.5 with random weights, as transformers saves it: recurrent layers, M-RoPE, and a tower for any size."""

import numpy as np

from support.tiny_models import WIDTH, Weights, save

CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "</s>"]
CONTROL += ["<|vision_end|>", "<|image_pad|>", "<think>", "</think>"]
IDS = {token: number for number, token in enumerate(CONTROL, 257)}
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"
)
TEXT = {
    "vocab_size": 257 + len(CONTROL),
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "layer_types": ["linear_attention", "full_attention"],
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 64,
    "linear_conv_kernel_dim": 4,
    "linear_key_head_dim": 32,
    "linear_value_head_dim": 32,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "rope_parameters": {
        "rope_type": "default",
        "rope_theta": 100.0,
        "partial_rotary_factor": 0.5,
        "mrope_section": [6, 5, 5],
        "mrope_interleaved": True,
    },
}
VISION = {
    "depth": 2,
    "hidden_size": WIDTH,
    "intermediate_size": 2 * WIDTH,
    "num_heads": 2,
    "out_hidden_size": 64,
    "num_position_embeddings": 36,
}


def _add_tower(weights):
    weights.add("model.visual.patch_embed.proj.weight", WIDTH, 3, 2, 16, 16)
    weights.add("model.visual.patch_embed.proj.bias", WIDTH)
    weights.add("model.visual.pos_embed.weight", 36, WIDTH)
    for block in ("model.visual.blocks.0", "model.visual.blocks.1"):
        weights.norm(f"{block}.norm1")
        weights.norm(f"{block}.norm2")
        weights.linear(f"{block}.attn.qkv", 3 * WIDTH)
        weights[f"{block}.attn.qkv.weight"] *= 2  # sharp attention, in which positions matter
        weights.linear(f"{block}.attn.proj")
        weights.linear(f"{block}.mlp.linear_fc1", 2 * WIDTH)
        weights.linear(f"{block}.mlp.linear_fc2", WIDTH, 2 * WIDTH)
    weights.norm("model.visual.merger.norm")
    weights.linear("model.visual.merger.linear_fc1", 4 * WIDTH, 4 * WIDTH)
    weights.linear("model.visual.merger.linear_fc2", 64, 4 * WIDTH)


def _add_text_model(weights):
    shapes = {"embed_tokens.weight": (TEXT["vocab_size"], 64), "norm.weight": (64,)}
    for layer in ("layers.0", "layers.1"):
        shapes |= {f"{layer}.{name}_layernorm.weight": (64,) for name in ("input", "post_attention")}
        shapes |= {f"{layer}.mlp.{name}_proj.weight": (64, 64) for name in ("gate", "up", "down")}
    recurrent = {"A_log": (4,), "dt_bias": (4,), "conv1d.weight": (256, 1, 4), "norm.weight": (32,)}
    recurrent |= {"in_proj_qkv.weight": (256, 64), "in_proj_z.weight": (128, 64), "out_proj.weight": (64, 128)}
    recurrent |= {"in_proj_a.weight": (4, 64), "in_proj_b.weight": (4, 64)}
    attending = {"q_proj": (256, 64), "k_proj": (64, 64), "v_proj": (64, 64), "o_proj": (64, 128)}
    attending |= {"q_norm": (64,), "k_norm": (64,)}
    shapes |= {f"layers.0.linear_attn.{name}": shape for name, shape in recurrent.items()}
    shapes |= {f"layers.1.self_attn.{name}.weight": shape for name, shape in attending.items()}
    for name, shape in shapes.items():
        weights.add(f"model.language_model.{name}", *shape)
    weights["model.language_model.layers.0.linear_attn.norm.weight"] += 1
    weights["model.language_model.layers.0.linear_attn.A_log"] += np.array([-3, -2, -1, 0], np.float32)
    weights["model.language_model.layers.0.linear_attn.dt_bias"] *= 20
    weights["model.language_model.layers.1.self_attn.q_norm.weight"] += 3
    weights.add("lm_head.weight", TEXT["vocab_size"], 64)
    weights.add("mtp.fc.weight", 64, 128)  # for drafting, which llama.cpp is not given


def qwen(folder):
    weights = Weights(2)
    _add_tower(weights)
    _add_text_model(weights)
    config = {
        "model_type": "qwen3_5",
        "text_config": TEXT,
        "vision_config": VISION,
        "image_token_id": IDS["<|image_pad|>"],
        "vision_start_token_id": IDS["<|vision_start|>"],
        "vision_end_token_id": IDS["<|vision_end|>"],
    }
    save(folder, weights, config, control=CONTROL)
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder
