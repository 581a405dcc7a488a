"""Work for idle time: seeing keyframes before anyone asks, and writing summaries."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from wearbuddy.bank.entries import Merge
from wearbuddy.memory.entries import FrameRef, Span, Summary
from wearbuddy.memory.reader import StoreReader
from wearbuddy.reasoning.decisions import Pair
from wearbuddy.reasoning.question_filter import pair_of
from wearbuddy.reasoning.roles import Role
from wearbuddy.reasoning.rollups import RollUps
from wearbuddy.reasoning.scored import pair_prompt
from wearbuddy.reasoning.summaries import Summariser
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, chat

# A job returns what the store's writer should keep. One that is cancelled stays due.
Job: TypeAlias = Callable[[Cancellation], Summary | Merge | None]

_WARM_SECONDS = 30.0  # an older keyframe waits for a question, or the work would never catch up


class Background:
    """`seer` is the model that questions will show pictures to."""

    def __init__(
        self,
        seer: LanguageModel,
        filter_: Role,
        summariser: Summariser,
        rollups: RollUps,
        store: StoreReader,
        timer: Timer,
    ) -> None:
        self._seer, self._filter, self._summariser, self._rollups = seer, filter_, summariser, rollups
        self._store, self._timer = store, timer
        self._warmed: set[int] = set()
        self._prepared: Pair | None = None

    def next_job(self, now: FrameRef | None, bank_job: Job | None) -> Job | None:
        """The wearer waits for the bank. Summaries are few, and a steady supply of keyframes would starve them."""
        if bank_job:
            return self._timed("bank", bank_job)
        if now is None:
            return None
        if window := self._summariser.due(now):
            return self._timed("summary", partial(self._summariser.summarise, window))
        if rollup := self._rollups.due(now):
            return self._timed("summary", partial(self._rollups.roll_up, *rollup))
        pairs = [pair_of(exchange) for exchange in self._store.history(1) if self._filter.able.form == "scored"]
        if pairs and pairs[0] != self._prepared:
            return self._timed("filter", partial(self._prepare, pairs[0]))
        keyframes = self._store.frames(Span(now.wall - _WARM_SECONDS, now.wall), keyframes_only=True)
        self._warmed &= {frame.id for frame in keyframes}
        if cold := [frame for frame in keyframes if frame.id not in self._warmed]:
            return self._timed("prefill", partial(self.warm, cold[-1]))
        return None

    def warm(self, frame: FrameRef, cancel: Cancellation) -> None:
        self._seer.prepare(chat(Picture(frame.id)), cancel)
        self._warmed.add(frame.id)

    def _prepare(self, pair: Pair, cancel: Cancellation) -> None:
        """So that a follow-up pays for its own words alone."""
        self._filter.model.prepare(pair_prompt(pair), cancel)
        self._prepared = pair

    def _timed(self, module: str, job: Job) -> Job:
        def run(cancel: Cancellation) -> Summary | Merge | None:
            with self._timer.span(module):
                return job(cancel)

        return run
