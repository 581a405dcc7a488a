"""Qwen3.5 with random weights: recurrent layers, M-RoPE, and a projector whose token count follows the picture."""

import gguf
import numpy as np
from tokenizers import pre_tokenizers

from wearbuddy_export.gguf_text import finish

WIDTH = 64
CONTROL = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n{% if enable_thinking is false %}<think></think>{% endif %}"
)


def _write(path, architecture, values, shapes, prepare=lambda _: None):
    writer, random = gguf.GGUFWriter(path, architecture), np.random.default_rng(0)
    adders = {
        int: writer.add_uint32,
        float: writer.add_float32,
        bool: writer.add_bool,
        str: writer.add_string,
        list: writer.add_array,
    }
    for key, value in values.items():
        adders[type(value)](f"{architecture}.{key}", value)
    prepare(writer)
    for name, shape in shapes.items():
        tensor = random.normal(0, np.prod(shape[1:] or [100]) ** -0.5, shape) + (
            len(shape) == 1 and name.endswith("weight")
        )
        writer.add_tensor(name, (-np.abs(tensor) if name.endswith("ssm_a") else tensor).astype(np.float32))
    finish(writer)
    return path


def qwen(folder):
    words = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġt"]

    def tokenizer(writer):
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("qwen2")
        writer.add_token_list(words + CONTROL)
        writer.add_token_types([gguf.TokenType.NORMAL] * len(words) + [gguf.TokenType.CONTROL] * len(CONTROL))
        writer.add_token_merges(["Ġ t"])
        writer.add_eos_token_id(len(words) + 1)
        writer.add_chat_template(TEMPLATE)

    square, row = (WIDTH, WIDTH), (WIDTH,)
    both = dict.fromkeys(("attn_norm", "post_attention_norm"), row) | dict.fromkeys(
        ("ffn_gate", "ffn_up", "ffn_down"), square
    )
    recurrent = {
        "attn_qkv": (192, WIDTH),
        "attn_gate": square,
        "ssm_conv1d": (192, 4),
        "ssm_norm": (32,),
        "ssm_out": square,
    }
    recurrent |= dict.fromkeys(("ssm_alpha", "ssm_beta"), (2, WIDTH))
    attending = {"attn_q": (128, WIDTH), "attn_q_norm": row, "attn_k_norm": row} | dict.fromkeys(
        ("attn_k", "attn_v", "attn_output"), square
    )
    shapes = {
        f"blk.{n}.{name}.weight": shape
        for n, own in enumerate((recurrent, attending))
        for name, shape in (both | own).items()
    }
    shapes |= {"blk.0.ssm_dt.bias": (2,), "blk.0.ssm_a": (2,), "output_norm.weight": row}
    shapes |= dict.fromkeys(("token_embd.weight", "output.weight"), (len(words) + len(CONTROL), WIDTH))
    values = {
        "block_count": 2,
        "context_length": 4096,
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
        "full_attention_interval": 2,
    }
    values |= {"attention.head_count": 1, "attention.head_count_kv": 1, "attention.layer_norm_rms_epsilon": 1e-6}
    values |= {"rope.dimension_count": 16, "rope.dimension_sections": [3, 3, 2, 0], "ssm.conv_kernel": 4}
    values |= {"ssm.inner_size": 64, "ssm.state_size": 32, "ssm.time_step_rank": 2, "ssm.group_count": 2}
    _write(folder / "qwen-Q8_0.gguf", "qwen35", values, shapes, tokenizer)

    layers = {f"v.blk.0.{name}": square for name in ("attn_out", "ffn_up", "ffn_down")} | {
        "v.blk.0.attn_qkv": (192, WIDTH)
    }
    layers |= dict.fromkeys(("v.blk.0.ln1", "v.blk.0.ln2", "v.post_ln"), row) | {
        "mm.0": (WIDTH, 256),
        "mm.2": square,
        "v.patch_embd": (WIDTH, 3, 16, 16),
    }
    shapes = {f"{name}.weight": shape for name, shape in layers.items()} | {
        f"{name}.bias": shape[:1] for name, shape in layers.items()
    }
    shapes |= {"v.patch_embd.weight.1": (WIDTH, 3, 16, 16), "v.position_embd.weight": (16, WIDTH)}
    vision = {
        "projection_dim": WIDTH,
        "image_size": 64,
        "patch_size": 16,
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
    }
    vision |= {
        "block_count": 1,
        "attention.head_count": 1,
        "attention.layer_norm_epsilon": 1e-6,
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
    }
    values = {"has_vision_encoder": True, "projector_type": "qwen3vl_merger", "use_gelu": True}
    _write(
        folder / "mmproj-F16.gguf", "clip", values | {f"vision.{key}": value for key, value in vision.items()}, shapes
    )
    return folder
