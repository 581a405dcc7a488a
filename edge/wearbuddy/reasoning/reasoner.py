"""The reason owner: answers questions, and does the background work. It only reads the store."""

import re
import time
from collections.abc import Callable

from wearbuddy.memory.entries import Exchange, FrameRef, Span, Summary
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.tiers import Tiers
from wearbuddy.reasoning.protocols import Encoder
from wearbuddy.reasoning.summaries import Summariser
from wearbuddy.records import Answer, Evidence, Question
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, Picture, chat


class Reasoner:
    def __init__(
        self, settings: Settings, model: LanguageModel, encoder: Encoder, tiers: Tiers, store: StoreReader, timer: Timer
    ) -> None:
        self._model, self._encoder, self._tiers, self._store, self._timer = model, encoder, tiers, store, timer
        self._summariser = Summariser(settings, model, store)
        self._horizon = settings.active_seconds
        self._warmed: set[int] = set()

    def next_job(self, now: FrameRef) -> Callable[[Cancellation], Summary | None] | None:
        """Background work that is due. A cancelled job stays due."""
        keyframes = self._store.frames(Span(now.wall - self._horizon, now.wall), keyframes_only=True)
        self._warmed &= {frame.id for frame in keyframes}
        if cold := [frame for frame in keyframes if frame.id not in self._warmed]:
            return lambda cancel: self._warm(cold[-1], cancel)
        if window := self._summariser.due(now):
            return lambda cancel: self._summarise(window, cancel)
        return None

    def _warm(self, frame: FrameRef, cancel: Cancellation) -> None:
        with self._timer.span("prefill"):
            self._model.prepare(chat(Picture(frame.id)), cancel)
        self._warmed.add(frame.id)

    def _summarise(self, frames: list[FrameRef], cancel: Cancellation) -> Summary:
        with self._timer.span("summary"):
            return self._summariser.summarise(frames, cancel)

    def answer(
        self, question: Question, now: FrameRef, arrived: float, on_text: Callable[[str], None], cancel: Cancellation
    ) -> Exchange:
        text = question.question
        with self._timer.collect() as timings:
            frames = [now]
            if re.search(r"\b(did|was|were|had|seen|where)\b", text, re.IGNORECASE):
                with self._timer.span("retrieval"):
                    found = self._tiers.search(self._encoder.embed_text(text), text.split(), now, Span())
                frames = [sighting.frame for sighting in found[:3]]
            pieces = self._model.generate(chat(Picture(frames[0].id), text), 40, cancel)
            with self._timer.span("prefill"):
                reply = next(pieces, "").lstrip()
            first = time.monotonic()
            on_text(reply)
            with self._timer.span("generation"):
                for piece in pieces:
                    reply += piece
                    on_text(piece)
        assert question.id is not None
        answer = Answer(
            id=question.id,
            at=question.at,
            question=text,
            rephrased=text,
            answer=reply.strip(),
            seen=True,
            base=None,
            evidence=[Evidence(t=f.t, tier=self._tiers.tier_of(f, now), frame=f.id, wall=f.wall) for f in frames],
            answered_by="device",
            first_token_ms=1000 * (first - arrived),
            total_ms=1000 * (time.monotonic() - arrived),
            timings=timings,
        )
        return Exchange(answer=answer, recording=now.recording)
