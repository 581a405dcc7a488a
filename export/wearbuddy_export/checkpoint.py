"""A published model: its configuration files and safetensors weights, from a hub or a folder."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches numpy bfloat16, in which some weights are published)
import numpy as np
from safetensors import SafetensorError, safe_open

from wearbuddy_export.pins import PINS
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import sha256
from wearbuddy_models.errors import ModelError
from wearbuddy_models.hub import download
from wearbuddy_models.manifest import Origin, Preprocessing

_VOCABULARY = ["vocab.json", "merges.txt"]  # OWL-ViT has these in place of a tokenizer.json
_WEIGHTS = ["model*.safetensors", "*.safetensors.index.json"]
_PATTERNS = ["*config.json", "chat_template.*", "tokenizer.json", *_VOCABULARY, *_WEIGHTS]
_PILLOW_FILTERS = {1: "lanczos", 2: "bilinear", 3: "bicubic"}


class Checkpoint:
    def __init__(self, folder: Path, name: str, revision: str | None = None) -> None:
        self.folder = folder
        self.name = name
        self.config = self.json("config.json")
        shards = sorted(folder.glob("*.safetensors"))
        if not shards:
            raise ModelError(f"{name} has no .safetensors weights, which is the only format that can be exported.")
        self._shard_of: dict[str, Path] = {}
        for shard in shards:
            try:
                with safe_open(shard, "np") as tensors:
                    self._shard_of |= dict.fromkeys(tensors.keys(), shard)
            except (SafetensorError, OSError) as error:
                raise ModelError(f"{shard} cannot be read ({error}). Download it again.") from error
        self.bytes = sum(shard.stat().st_size for shard in shards)
        tokenizer = _VOCABULARY if self.config.get("model_type") == "owlvit" else ["tokenizer.json"]
        files = [*shards, *map(self.file, ["config.json", *tokenizer])]
        self.source = Origin(name=name, revision=revision, sha256={file.name: sha256(file) for file in files})

    def __contains__(self, tensor: str) -> bool:
        return tensor in self._shard_of

    def __getitem__(self, tensor: str) -> Floats:
        return np.asarray(self._stored(tensor), np.float32)

    def halved(self, tensor: str) -> Array:
        """In FP16, without passing through fp32: a large model's embeddings would take gigabytes."""
        return self._stored(tensor).astype(np.float16)

    def _stored(self, tensor: str) -> Array:
        if tensor not in self:
            raise ModelError(f"{self.name} has no tensor {tensor}: its weights do not match its config.json.")
        with safe_open(self._shard_of[tensor], "np") as tensors:
            return np.asarray(tensors.get_tensor(tensor))

    def names(self, prefix: str) -> list[str]:
        return [name for name in self._shard_of if name.startswith(prefix)]

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise ModelError(f"{self.name} has no {name}. Give a hub name, or a folder as transformers saves it.")
        return self.folder / name

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.file(name).read_bytes())
        except ValueError as error:
            raise ModelError(f"{name} of {self.name} is not JSON ({error}).") from error

    def require_type(self, role: str, *supported: str) -> None:
        if (found := self.config.get("model_type")) not in supported:
            raise ModelError(f"{self.name} is a {found} model. The {role} model can be: {', '.join(supported)}.")

    def preprocessing(self, size: int, height: int | None = None) -> Preprocessing:
        config = self.json("preprocessor_config.json")
        resample = _PILLOW_FILTERS.get(config.get("resample"), "bicubic")
        mean = config["image_mean"]
        std = config["image_std"]
        return Preprocessing.model_validate(
            {"size": size, "height": height, "resample": resample, "mean": mean, "std": std}
        )


def fetch(model: str) -> Checkpoint:
    """Opens a folder, or downloads a model by its hub name. A default model must match its pinned hashes."""
    if (folder := Path(model).expanduser()).is_dir():
        return Checkpoint(folder, folder.resolve().name)
    pin = PINS.get(model)
    if pin is None:
        return _download(model, "main")
    try:
        checkpoint = _download(model, pin.revision)
    except ModelError:  # some mirrors serve nothing but main
        checkpoint = _download(model, "main")
    if checkpoint.source.sha256 != pin.sha256:
        raise ModelError(f"The files of {model} do not match their known hashes. Delete {checkpoint.folder} and retry.")
    return checkpoint


def _download(model: str, revision: str) -> Checkpoint:
    folder = download(model, _PATTERNS, "use a bundle exported elsewhere with --bundle", revision)
    return Checkpoint(folder, model, folder.name)
