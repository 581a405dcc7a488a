"""The sentence encoder: what a text means, and what each of its words means there."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import Tokenizer

from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.runner_choice import RunnerChoice

_MOST_PIECES = 8  # of one word


class SentenceEncoder:
    """A text that is longer than the graph is read in several parts."""

    def __init__(self, bundle: Bundle, runners: RunnerChoice) -> None:
        assert bundle.manifest.sentence is not None
        self._manifest = bundle.manifest.sentence
        self._tokenizer = Tokenizer.from_file(str(bundle.path(self._manifest.tokenizer)))
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a request is text
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._runner = runners.load(bundle, "sentence")
        self.backend = self._runner.backend

    def close(self) -> None:
        self._runner.close()

    def embed_words(self, words: Sequence[str]) -> Floats:
        """A row for each word: the mean of its pieces' states."""
        rows = []
        for part in self._parts(words):
            states = self._runner.run(self._input_of(part), Cancellation())
            ends = 1 + np.cumsum([len(pieces) for pieces in part])
            rows += [states[end - len(pieces) : end].mean(axis=0) for pieces, end in zip(part, ends, strict=True)]
        return np.array(rows, np.float32)

    def embed_sentence(self, text: str) -> Floats:
        """A unit vector, close to those of texts that mean the same."""
        rows = []
        for part in self._parts(text.split()):
            used = 2 + sum(map(len, part))
            rows.append(self._runner.run(self._input_of(part), Cancellation())[:used, self._manifest.width :])
        return unit(np.concatenate(rows).mean(axis=0))

    def input_for(self, text: str) -> Array:
        """The graph's input for the first part of a text."""
        return self._input_of(next(self._parts(text.split())))

    def _parts(self, words: Sequence[str]) -> Iterator[list[list[int]]]:
        """Each word's token ids, in groups that fit the graph."""
        unknown = [self._tokenizer.token_to_id("[UNK]") or 0]
        part: list[list[int]] = []
        for word in words:
            pieces = self._tokenizer.encode(word, add_special_tokens=False).ids[:_MOST_PIECES] or unknown
            if sum(map(len, part)) + len(pieces) > self._manifest.length - 2:
                yield part
                part = []
            part.append(pieces)
        yield part

    def _input_of(self, part: list[list[int]]) -> Array:
        opening, closing, padding = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]", "[PAD]"))
        ids = [opening, *(piece for pieces in part for piece in pieces), closing]
        return np.array([ids + [padding] * (self._manifest.length - len(ids))], np.int32)
