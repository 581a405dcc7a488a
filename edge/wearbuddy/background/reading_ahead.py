"""Letting the models read, before anyone asks, what the next question will probably need."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

from wearbuddy.background.tasks import Product, Progress
from wearbuddy.evidence.notes import ToldNotes
from wearbuddy.host.forms import Skills
from wearbuddy.perception.perception import Encoders
from wearbuddy.search.places import PLACES
from wearbuddy.search.resting import LANDMARKS, SURFACES
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture, chat

_RECENT_SECONDS = 150.0  # an older keyframe waits for a question, or the work would never catch up
_STATE_BYTES = 5 << 20  # a small model's for one picture, with room to spare for the questions'

_AT_A_TIME = 16

_COLOURS = "black white grey gray red orange yellow green blue purple pink brown beige silver".split()


class KeyframeReader:
    """So that a question about one finds it in a small model's cache. No more are read than that holds."""

    name = "Reading a keyframe ahead"
    module = "prefill"
    in_order = False

    def __init__(self, skills: Skills, store: Tables, cache_bytes: int) -> None:
        self._seer = skills.seer
        self._room = cache_bytes // _STATE_BYTES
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


class InstructionReader:
    """Has a capable model `read` how all its prompts begin: at a start, after an erasure, and as the date changes."""

    name = "Reading the instructions ahead"
    module = "prefill"
    in_order = False

    def __init__(self, read: Callable[[FrameRef, Cancellation], None]) -> None:
        self._read = read
        self._read_for: tuple[int, date] | None = None

    def due(self, progress: Progress) -> Iterator[FrameRef]:
        if progress.now and _occasion(progress.now) != self._read_for:
            yield progress.now

    def do(self, target: FrameRef, cancel: Cancellation) -> Product:
        self._read(target, cancel)
        self._read_for = _occasion(target)
        return []

    def reset(self) -> None:
        self._read_for = None


def _occasion(frame: FrameRef) -> tuple[int, date]:
    return frame.recording, date.fromtimestamp(frame.wall)


class NoteEmbedder:
    name = "Working out what the notes mean"
    module = "notes"
    in_order = False

    def __init__(self, told: ToldNotes, store: Tables) -> None:
        self._told = told
        self._store = store

    def due(self, progress: Progress) -> Iterator[tuple[int, ...]]:
        if unread := self._told.unread():
            yield tuple(unread[:_AT_A_TIME])

    def do(self, target: tuple[int, ...], cancel: Cancellation) -> Product:
        meanings = []
        for note in self._store.notes.with_ids(target):
            cancel.check()
            meanings.append(self._told.meaning_of(note))
        return meanings

    def reset(self) -> None:
        self._told.reset()


class WordLearner:
    name = "Encoding the usual words"
    module = "usual words"
    in_order = True

    def __init__(self, encoders: Encoders, *, has_detector: bool) -> None:
        self._lessons = [
            partial(encoders.embed_phrase, phrase) for phrase in (*_COLOURS, *PLACES, *SURFACES, *LANDMARKS)
        ]
        if has_detector:
            self._lessons += [partial(encoders.embed_name, name) for name in LANDMARKS]
        self._done = 0
        self._recording: int | None = None

    def due(self, progress: Progress) -> Iterator[int]:
        if progress.recording != self._recording:
            self._recording = progress.recording
            self.reset()
        is_in_the_service = progress.earlier is None  # elsewhere a caller would wait for it
        has_begun = progress.now and progress.now.recording == progress.recording  # a first frame empties the caches
        if is_in_the_service and has_begun:
            yield from range(self._done, len(self._lessons))

    def do(self, target: int, cancel: Cancellation) -> Product:
        self._lessons[target]()
        self._done = target + 1
        return []

    def reset(self) -> None:
        self._done = 0
