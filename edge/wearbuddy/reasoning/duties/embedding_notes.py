"""Working out what the wearer's notes mean, so that the first question after a start does not wait for that."""

from collections.abc import Iterator

from wearbuddy.reasoning.chores import Product, Progress
from wearbuddy.reasoning.told_notes import ToldNotes
from wearbuddy_models.cancellation import Cancellation

_AT_A_TIME = 16


class EmbeddingNotes:
    name = "Working out what the notes mean"
    module = "notes"
    in_order = False

    def __init__(self, told: ToldNotes) -> None:
        self._told = told
        self._done = False

    def due(self, progress: Progress) -> Iterator[None]:
        """Once after each start or erasure. A later note costs the next question a few milliseconds."""
        if progress.now and not self._done:
            yield None

    def do(self, target: None, cancel: Cancellation) -> Product:
        unread = self._told.unread()
        for text in unread[:_AT_A_TIME]:
            cancel.check()
            self._told.meaning_of(text)
        self._done = len(unread) <= _AT_A_TIME
        return []

    def reset(self) -> None:
        self._told.reset()
        self._done = False
