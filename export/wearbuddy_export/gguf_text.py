"""A Llama text model and its byte-level BPE tokenizer as GGUF."""

import ctypes
from pathlib import Path

import gguf
import llama_cpp
import numpy as np

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_models.arrays import Floats
from wearbuddy_models.errors import ModelError
from wearbuddy_models.llama.context import start_library
from wearbuddy_models.manifest import Quantisation

_PREFIX = "model.text_model."


def add_tensor(writer: gguf.GGUFWriter, name: str, tensor: Floats) -> None:
    """Matrices are halved; ggml wants everything else in fp32."""
    writer.add_tensor(name, tensor.astype(np.float16) if tensor.ndim == 2 and "embd" not in name else tensor)


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_text_model(checkpoint: Checkpoint, path: Path) -> None:
    config = checkpoint.config["text_config"]
    embeddings = checkpoint[f"{_PREFIX}embed_tokens.weight"]
    vocabulary, width = embeddings.shape
    layers = config.get("num_hidden_layers", 32)
    heads = config.get("num_attention_heads", 32)
    head_size = config.get("head_dim") or width // heads

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(checkpoint.name)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(vocabulary)
    writer.add_context_length(config.get("max_position_embeddings", 2048))
    writer.add_embedding_length(width)
    writer.add_block_count(layers)
    writer.add_feed_forward_length(len(checkpoint[f"{_PREFIX}layers.0.mlp.up_proj.weight"]))
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10000.0))
    writer.add_layer_norm_rms_eps(config.get("rms_norm_eps", 1e-6))
    _add_tokenizer(writer, checkpoint, vocabulary)

    writer.add_tensor("token_embd.weight", embeddings.astype(np.float16))
    if "lm_head.weight" in checkpoint:
        add_tensor(writer, "output.weight", checkpoint["lm_head.weight"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for source in checkpoint.names(_PREFIX):
        name = names.get_name(source.replace(_PREFIX, "model."), try_suffixes=[".weight"])
        if name is None:
            raise ModelError(f"{checkpoint.name} has a tensor that a Llama model does not: {source}.")
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            add_tensor(writer, name, _interleave_rotary_pairs(checkpoint[source], head_size))
        elif name != "token_embd.weight":
            add_tensor(writer, name, checkpoint[source])
    finish(writer)


def _interleave_rotary_pairs(weight: Floats, head_size: int) -> Floats:
    """transformers rotates a head's two halves against each other; llama.cpp rotates neighbours."""
    return weight.reshape(-1, 2, head_size // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Checkpoint, size: int) -> None:
    tokenizer = checkpoint.json("tokenizer.json")
    # Every added token is a control token, since llama.cpp finds any other kind even in plain text.
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | added
    kinds = dict.fromkeys(tokens, gguf.TokenType.NORMAL) | dict.fromkeys(added, gguf.TokenType.CONTROL)
    ids = {text: number for number, text in added.items()}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens.get(number, f"[PAD{number}]") for number in range(size)])
    writer.add_token_types([kinds.get(number, gguf.TokenType.UNUSED) for number in range(size)])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    if (jinja := checkpoint.folder / "chat_template.jinja").is_file():
        writer.add_chat_template(jinja.read_text(encoding="utf-8"))
    elif (checkpoint.folder / "chat_template.json").is_file():
        writer.add_chat_template(checkpoint.json("chat_template.json")["chat_template"])


def quantise(source: Path, target: Path, kind: Quantisation) -> None:
    start_library()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.pointer(params)):
        raise ModelError(f"llama.cpp could not write {target.name}. Check the free disk space, or run with --verbose.")
