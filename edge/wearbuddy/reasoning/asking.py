"""One question on its way to an answer."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from wearbuddy.memory.entries import Exchange, FrameRef
from wearbuddy.reasoning.background import Job
from wearbuddy.records import Answer, Cue, Evidence, Question, QuestionId
from wearbuddy_models.cancellation import Cancellation

# Hears each piece of an answer. None withdraws the pieces so far: the answer starts again.
Listener: TypeAlias = Callable[[str | None], None]


@dataclass
class Asking:
    """`now` is the frame that "this" means, and `arrived` is on the monotonic clock."""

    question: Question
    now: FrameRef
    arrived: float
    on_text: Listener | None
    cancel: Cancellation
    stale: bool = False
    text: str = field(default="", init=False)
    answered_by: Literal["device", "host"] = field(default="device", init=False)
    _restarted: bool = field(default=False, init=False)
    _first_token: float = field(default=0.0, init=False)

    @property
    def wall(self) -> float:
        return self.now.wall + max(0.0, self.question.at - self.now.t)

    def say(self, text: str) -> None:
        if not self.text:
            self._first_token = time.monotonic()
        self.text += text
        if self.on_text:
            self.on_text(text)

    def restart(self) -> None:
        if self.text:
            self.text, self._restarted = "", True
            if self.on_text:
                self.on_text(None)

    def finish(
        self,
        rephrased: str,
        evidence: Sequence[Evidence],
        timings: dict[str, float],
        *,
        seen: bool = True,
        base: QuestionId | None = None,
        cues: Sequence[Cue] = (),
    ) -> Answer:
        assert self.question.id is not None
        return Answer(
            id=self.question.id,
            at=self.question.at,
            question=self.question.question,
            rephrased=rephrased,
            answer=self.text,
            seen=seen,
            stale=self.stale,
            restarted=self._restarted,
            base=base,
            evidence=list(evidence),
            cues=list(cues),
            answered_by=self.answered_by,
            first_token_ms=round(1000 * (self._first_token - self.arrived), 1),
            total_ms=round(1000 * (time.monotonic() - self.arrived), 1),
            timings=timings,
        )


class Reasoning(Protocol):
    def next_job(self, now: FrameRef | None) -> Job | None: ...

    def answer(self, asking: Asking) -> Exchange: ...
