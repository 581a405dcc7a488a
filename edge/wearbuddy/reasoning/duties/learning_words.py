"""Encoding, before anyone asks, the words that many answers need."""

from collections.abc import Iterator
from functools import partial

from wearbuddy.perception.perception import Encoders
from wearbuddy.reasoning.chores import Product, Progress
from wearbuddy.reasoning.measuring import LANDMARKS
from wearbuddy.search.scenery import PLACES
from wearbuddy_models.cancellation import Cancellation

_COLOURS = "black white grey gray red orange yellow green blue purple pink brown beige silver".split()


class LearningWords:
    name = "Encoding the usual words"
    module = "usual words"
    in_order = True

    def __init__(self, encoders: Encoders, *, has_detector: bool) -> None:
        self._lessons = [partial(encoders.embed_phrase, phrase) for phrase in (*_COLOURS, *PLACES)]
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
