"""A BERT sentence encoder, such as MiniLM, as an ONNX graph."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import numpy as np
from onnx import TensorProto

from wearbuddy_export.checkpoint import Checkpoint
from wearbuddy_export.graph import Graph
from wearbuddy_export.transformer import activation, attend
from wearbuddy_models.manifest import EncoderPrecision, SentenceManifest

_TOKENIZER = "sentence-tokenizer.json"
_LENGTH = 40  # tokens at a time. Few requests have more, and each costs time whether it is used or not.
_MASKED = -1e4


def export_sentence(checkpoint: Checkpoint, folder: Path, report: Callable[[str], None]) -> SentenceManifest:
    checkpoint.require_type("sentence", "bert")
    manifest = SentenceManifest(
        source=checkpoint.source,
        graph={precision: f"sentence.{precision}.onnx" for precision in get_args(EncoderPrecision)},
        tokenizer=_TOKENIZER,
        length=_LENGTH,
        width=checkpoint.config["hidden_size"],
    )
    shutil.copyfile(checkpoint.file("tokenizer.json"), folder / _TOKENIZER)
    for precision, name in manifest.graph.items():
        report(name)
        graph = Graph(precision)
        states = _Bert(checkpoint, graph).states(graph.input("token_ids", TensorProto.INT32, [1, _LENGTH]))
        graph.save(folder / name, states, "states", [_LENGTH, 2 * manifest.width])
    return manifest


class _Bert:
    def __init__(self, checkpoint: Checkpoint, graph: Graph) -> None:
        self._weights = checkpoint
        self._config = checkpoint.config
        self._graph = graph

    def states(self, ids: str) -> str:
        """Each token's state halfway up, where it still knows its own part in the sentence, and then at the top."""
        graph = self._graph
        layers = self._config["num_hidden_layers"]
        mask = self._mask(ids)
        states = [self._embed(ids)]
        for number in range(layers):
            states.append(self._layer(states[-1], mask, f"encoder.layer.{number}"))
        return graph.reshape(graph.op("Concat", states[layers // 2], states[layers], axis=-1), _LENGTH, -1)

    def _mask(self, ids: str) -> str:
        """What is added to the scores of attention, so that none goes to padding."""
        graph = self._graph
        is_padding = graph.op("Equal", ids, np.array(self._config.get("pad_token_id", 0), np.int32))
        return graph.reshape(graph.op("Where", is_padding, _MASKED, 0.0), 1, 1, 1, _LENGTH)

    def _embed(self, ids: str) -> str:
        graph = self._graph
        tokens = graph.lookup(self._weights["embeddings.word_embeddings.weight"], ids)
        positions = self._weights["embeddings.position_embeddings.weight"][:_LENGTH]
        first_segment = self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._norm(graph.op("Add", tokens, positions + first_segment), "embeddings.LayerNorm")

    def _layer(self, state: str, mask: str, name: str) -> str:
        graph = self._graph
        queries, keys, values = (self._linear(state, f"{name}.attention.self.{x}") for x in ("query", "key", "value"))
        sizes = _LENGTH, self._config["hidden_size"], self._config["num_attention_heads"]
        state = self._add_output(state, attend(graph, queries, keys, values, *sizes, mask=mask), f"{name}.attention")
        activate = activation(self._weights, self._config.get("hidden_act", "gelu"))
        return self._add_output(state, activate(graph, self._linear(state, f"{name}.intermediate.dense")), name)

    def _add_output(self, state: str, value: str, name: str) -> str:
        added = self._graph.op("Add", state, self._linear(value, f"{name}.output.dense"))
        return self._norm(added, f"{name}.output.LayerNorm")

    def _linear(self, value: str, name: str) -> str:
        return self._graph.linear(value, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, value: str, name: str) -> str:
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._graph.layer_norm(value, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"], epsilon)
