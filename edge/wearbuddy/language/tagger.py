"""The parser's network: two recurrent layers that read each way, and heads for the kind, the flags and each mark.

A word comes in by its spelling and, if the bundle has the sentence encoder, by its meaning too. The weights were
trained both ways. `make parser` trains them anew.
"""

import re
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wearbuddy_models.arrays import Floats

WEIGHTS = Path(__file__).with_name("tagger.npz")
_BUCKETS = 8192
LAYERS = 2


class Odds(NamedTuple):
    """Probabilities, in the order of `KINDS`, of `ORDERS` and, for each word, of `MARKS`."""

    kinds: Floats
    orders: Floats
    follows: float
    marks: Floats


def shape_of(sound: str) -> str:
    """What counts of a word's spelling: its start, with all digits alike."""
    return re.sub(r"[0-9]", "0", sound[:20])


class Spelling:
    """Finds a word's rows in the spelling table.

    Each known word has a row, and all others share one, so that a new word is never taken for a known one.
    """

    def __init__(self, known: Sequence[str]) -> None:
        self._own_rows = {shape: row for row, shape in enumerate(known, _BUCKETS + 1)}
        self.size = _BUCKETS + 1 + len(known)

    def rows(self, sound: str) -> list[int]:
        """The word's own row first, and then one for each three letters of it."""
        shape = shape_of(sound)
        framed = f"<{shape}>"
        pieces = [framed[start : start + 3] for start in range(len(framed) - 2)]
        return [self._own_rows.get(shape, _BUCKETS), *(zlib.crc32(piece.encode()) % _BUCKETS for piece in pieces)]


class Tagger:
    """`encoder` is the hash of the sentence encoder that it was trained with, and `corpus` that of its requests."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as arrays:
            self.encoder = str(arrays["encoder"])
            self.corpus = str(arrays["corpus"])
            self._spelling = Spelling(arrays["known"].tolist())
            self._weights = {name: arrays[name].astype(np.float32) for name in arrays if "." in name}

    def odds(self, sounds: Sequence[str], meanings: Floats | None) -> Odds:
        if meanings is None:
            meanings = np.zeros((len(sounds), self._weights["meaning.weight"].shape[1]), np.float32)
        table = self._weights["spelling.weight"]
        spelt = np.array([table[own] + table[pieces].mean(axis=0) for own, *pieces in map(self._spelling.rows, sounds)])
        states = np.hstack([spelt, np.tanh(self._linear("meaning", meanings))])
        for layer in range(LAYERS):
            forwards = self._recur(f"l{layer}", states)
            backwards = self._recur(f"l{layer}_reverse", states[::-1])[::-1]
            states = np.hstack([forwards, backwards])
        whole = np.concatenate([states.max(axis=0), meanings.mean(axis=0)])
        kinds, orders, follows = (_softmax(self._linear(head, whole)) for head in ("kind", "order", "follows"))
        return Odds(kinds, orders, float(follows[1]), _softmax(self._linear("mark", states)))

    def _linear(self, name: str, value: Floats) -> Floats:
        result: Floats = value @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result

    def _recur(self, name: str, inputs: Floats) -> Floats:
        """One direction of one layer of gated recurrent units."""
        weights = self._weights
        recurrent = weights[f"gru.weight_hh_{name}"]
        size = recurrent.shape[1]
        state = np.zeros(size, np.float32)
        states = []
        for given in inputs @ weights[f"gru.weight_ih_{name}"].T + weights[f"gru.bias_ih_{name}"]:
            carried = recurrent @ state + weights[f"gru.bias_hh_{name}"]
            gates = 0.5 + 0.5 * np.tanh(0.5 * (given + carried)[: 2 * size])  # the logistic function
            reset = gates[:size]
            update = gates[size:]
            proposed = np.tanh(given[2 * size :] + reset * carried[2 * size :])
            state = update * state + (1 - update) * proposed
            states.append(state)
        return np.array(states)


@cache
def trained_tagger() -> Tagger:
    return Tagger(WEIGHTS)


def _softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return odds
