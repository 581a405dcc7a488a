"""An answer as it is being said."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

# Hears each piece of an answer. None withdraws the pieces so far: the answer starts again.
OnPiece: TypeAlias = Callable[[str | None], None]


class Utterance:
    """`reply` is its `text` without the asides. `began` is when the reply did, on the monotonic clock."""

    def __init__(self, on_piece: OnPiece = lambda _: None) -> None:
        self._on_piece = on_piece
        self.text = ""
        self.reply = ""
        self.began = 0.0
        self.restarted = False
        self.by: Literal["device", "host"] = "device"
        self._holds_the_stop = False
        self._stop = ""

    @contextmanager
    def stop_held(self) -> Iterator[None]:
        """Holds a closing full stop back until the end, so that a sentence can still be added to."""
        self._holds_the_stop = True
        try:
            yield
        finally:
            self._holds_the_stop = False
        self.say("")

    @property
    def is_open(self) -> bool:
        """Whether the last sentence still lacks its full stop."""
        return bool(self._stop)

    @property
    def said(self) -> str:
        """The reply, with any full stop that is held back."""
        return self.reply + self._stop

    def say(self, piece: str) -> None:
        piece = self._stop + piece
        self._stop = "." if self._holds_the_stop and piece.endswith(".") else ""
        self.add(piece.removesuffix(self._stop))

    def add(self, words: str) -> None:
        """Says words of the reply, before any full stop that is held back."""
        if words and not self.reply:
            self.began = time.monotonic()
        self.reply += words
        self.say_aside(words)

    def say_aside(self, piece: str) -> None:
        """Says something that a follow-up should not build on, such as how long ago it was."""
        if not piece:
            return
        if not self.text and not self.reply:  # in case asides are all that it has
            self.began = time.monotonic()
        self.text += piece
        self._on_piece(piece)

    def restart(self) -> None:
        self._stop = ""
        if self.text:
            self.text = ""
            self.reply = ""
            self.restarted = True
            self._on_piece(None)
