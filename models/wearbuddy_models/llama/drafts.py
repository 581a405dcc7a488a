"""The last few prompts, kept whole, so that one which begins like them pays only for the words that differ."""

import ctypes
from itertools import takewhile
from typing import NamedTuple

from wearbuddy_models.llama.layout import Layout


class Draft(NamedTuple):
    layout: Layout
    state: "ctypes.Array[ctypes.c_uint8]"


class Drafts:
    def __init__(self, room: int) -> None:
        self.room = room
        self._kept: list[Draft] = []

    def keep(self, draft: Draft) -> None:
        for same in [each for each in self._kept if each.layout == draft.layout]:
            self._drop(same)
        self._kept.append(draft)
        if len(self._kept) > self.room:
            self._drop(self._kept[0])

    def closest(self, layout: Layout) -> tuple[Draft | None, int]:
        """The draft that has most of a prompt, and how many tokens of its tail. The last is left, for its logits."""
        alike = [draft for draft in self._kept if draft.layout.prefix == layout.prefix]
        counted = [(draft, _shared(draft.layout.tail, layout.tail[:-1])) for draft in alike]
        return max(counted, key=lambda each: each[1], default=(None, 0))

    def wipe(self) -> None:
        while self._kept:
            self._drop(self._kept[0])

    def _drop(self, draft: Draft) -> None:
        self._kept.remove(draft)
        ctypes.memset(draft.state, 0, len(draft.state))


def _shared(first: tuple[int, ...], second: tuple[int, ...]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
