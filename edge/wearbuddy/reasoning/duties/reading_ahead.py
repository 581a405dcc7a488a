"""Letting the models read, before anyone asks, what the next question will probably need."""

from collections.abc import Iterator

from wearbuddy.engines.forms import Skills
from wearbuddy.reasoning.chores import Product, Progress
from wearbuddy.reasoning.question_filter import pair_of
from wearbuddy.skills.decisions import Decisions, Pair
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture, chat

_RECENT_SECONDS = 150.0  # an older keyframe waits for a question, or the work would never catch up
# A picture's state, with room to spare for the questions'.
_BYTES_IF_SMALL = 5 << 20
_BYTES_IF_CAPABLE = 25 << 20


class ReadingTheLastExchange:
    """So that a follow-up pays for its own words alone."""

    name = "Reading the last exchange ahead"
    module = "filter"
    in_order = False

    def __init__(self, decisions: Decisions, store: Tables) -> None:
        self._decisions = decisions
        self._store = store
        self._read: Pair | None = None

    def due(self, progress: Progress) -> Iterator[Pair]:
        if progress.now is None:
            return
        for pair in map(pair_of, self._store.history.newest_questions(1)):
            if pair != self._read:
                yield pair

    def do(self, target: Pair, cancel: Cancellation) -> Product:
        self._decisions.read_ahead(target, cancel)
        self._read = target
        return []

    def reset(self) -> None:
        self._read = None


class ReadingKeyframes:
    """So that a question about one finds it in the model's cache. No more are read than that holds."""

    name = "Reading a keyframe ahead"
    module = "prefill"
    in_order = False

    def __init__(self, skills: Skills, store: Tables, cache_bytes: int) -> None:
        self._seer = skills.seer
        self._room = cache_bytes // (_BYTES_IF_CAPABLE if skills.form.is_capable else _BYTES_IF_SMALL)
        self._store = store
        self._read: set[int] = set()

    def due(self, progress: Progress) -> Iterator[int]:
        if progress.now is None or progress.recording is None:
            return
        recent = Span(progress.now.wall - _RECENT_SECONDS, progress.now.wall)
        frames = self._store.frames.within(recent, keyframes_only=True, recording=progress.recording)
        keyframes = [frame.id for frame in reversed(frames)][: self._room]
        self._read.intersection_update(keyframes)
        yield from (frame for frame in keyframes if frame not in self._read)

    def do(self, target: int, cancel: Cancellation) -> Product:
        self._seer.prepare(chat(Picture(target)), cancel)
        self._read.add(target)
        return []

    def reset(self) -> None:
        self._read.clear()
