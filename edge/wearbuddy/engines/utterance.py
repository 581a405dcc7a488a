"""An answer as it is being said."""

import time
from collections.abc import Callable
from typing import Literal, TypeAlias

# Hears each piece of an answer. None withdraws the pieces so far: the answer starts again.
OnPiece: TypeAlias = Callable[[str | None], None]


class Utterance:
    """`began` is the time of its first piece, on the monotonic clock. `reply` is its `text` without the asides."""

    def __init__(self, on_piece: OnPiece = lambda _: None) -> None:
        self._on_piece = on_piece
        self.text = ""
        self.reply = ""
        self.began = 0.0
        self.restarted = False
        self.by: Literal["device", "host"] = "device"

    def say(self, piece: str) -> None:
        self.reply += piece
        self.say_aside(piece)

    def say_aside(self, piece: str) -> None:
        """Says something that a follow-up should not build on, such as how long ago it was."""
        if not self.text:
            self.began = time.monotonic()
        self.text += piece
        self._on_piece(piece)

    def restart(self) -> None:
        if self.text:
            self.text = ""
            self.reply = ""
            self.restarted = True
            self._on_piece(None)
