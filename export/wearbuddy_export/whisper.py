"""Whisper's safetensors as a CTranslate2 model, without PyTorch."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from filelock import FileLock
from tokenizers import Tokenizer

from wearbuddy_export.checkpoint import Checkpoint, fetch


def export_whisper(model: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.exists():
            return
        checkpoint = fetch(model)
        staging = folder.with_name(f".{folder.name}.partial")
        checkpoint.require_type("speech", "whisper")
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        spec = _specify(checkpoint)
        spec.validate()
        spec.optimize(quantization="int8")
        spec.save(str(staging))
        for name in ("tokenizer.json", "preprocessor_config.json"):
            shutil.copyfile(checkpoint.file(name), staging / name)
        staging.rename(folder)


def _specify(checkpoint: Checkpoint) -> Any:
    config = checkpoint.config
    generation = checkpoint.json("generation_config.json")
    spec = WhisperSpec(
        *(config[f"{side}_{size}"] for side in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )

    def linear(target: Any, *names: str) -> None:
        """Several projections of one input are stored as one. Whisper's keys have no bias."""
        weights = [checkpoint[f"{name}.weight"] for name in names]
        biases = [
            checkpoint[f"{n}.bias"] if f"{n}.bias" in checkpoint else np.zeros(len(w), np.float32)
            for n, w in zip(names, weights, strict=True)
        ]
        target.weight = np.concatenate(weights)
        target.bias = np.concatenate(biases)

    def norm(target: Any, name: str) -> None:
        target.gamma = checkpoint[f"{name}.weight"]
        target.beta = checkpoint[f"{name}.bias"]

    def attention(target: Any, name: str, *groups: str) -> None:
        for projection, parts in zip(target.linear, (*groups, ["out"]), strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in parts))
        norm(target.layer_norm, f"{name}_layer_norm")

    for stack, prefix in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = checkpoint[f"{prefix}.embed_positions.weight"]
        norm(stack.layer_norm, f"{prefix}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{prefix}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if stack is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    for table in (spec.decoder.embeddings, spec.decoder.projection):  # a copy each: quantising works in place
        table.weight = checkpoint["model.decoder.embed_tokens.weight"]

    tokenizer = Tokenizer.from_file(str(checkpoint.file("tokenizer.json")))
    tokens = {id_: token for token, id_ in tokenizer.get_vocab().items()}  # one is empty, and must stay so
    spec.register_vocabulary([tokens.get(id_, f"<|{id_}|>") for id_ in range(config["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = []
    return spec
