"""The runtime's side of asking: which frame "this" means, a question's turn, and keeping its answer."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from wearbuddy.bank.lessons import live_footage
from wearbuddy.clock import uptime
from wearbuddy.errors import Unavailable
from wearbuddy.language.intent import read_intent
from wearbuddy.reasoning.reasoning import Conclusion, Inquiry
from wearbuddy.records.answers import Answer, Question
from wearbuddy.runtime.companion import Asker
from wearbuddy.runtime.event_log import EventLog
from wearbuddy.runtime.faculties import Faculties, Turns
from wearbuddy.runtime.recorder import Recorder, View
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.store import Store
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

PIN_SECONDS = 60.0
_MAX_PINS = 64


class _Pin(NamedTuple):
    view: View
    expires: float


class Conversation:
    def __init__(self, store: Store, recorder: Recorder, faculties: Faculties, turns: Turns, events: EventLog) -> None:
        self._store = store
        self._recorder = recorder
        self._faculties = faculties
        self._turns = turns
        self._events = events
        self._pins: dict[str, _Pin] = {}
        self._pinning = threading.Lock()
        self.answered = 0
        self.answering_seconds = 0.0

    def pin(self, asker: str) -> FrameRef:
        """Fixes the frame that this asker's next "this" means, and starts encoding it."""
        view = self._recorder.view()
        with self._pinning:
            self._pins.pop(asker, None)
            self._pins[asker] = _Pin(view, uptime() + PIN_SECONDS)
            if len(self._pins) > _MAX_PINS:
                del self._pins[next(iter(self._pins))]
        self._turns.prepare(partial(self._read_ahead, view.frame))
        return view.frame

    def unpin(self, asker: str) -> View | None:
        """Lets go of an asker's frame, and returns it if it still holds."""
        with self._pinning:
            pin = self._pins.pop(asker, None)
        return pin.view if pin and uptime() <= pin.expires else None

    def unpin_all(self) -> None:
        with self._pinning:
            self._pins.clear()

    def ask(self, text: str, choices: Sequence[str], asker: Asker) -> Answer:
        """Asks now."""
        arrived = time.monotonic()
        question = Question(question=text, at=0, choices=tuple(choices))
        wall = self._recorder.now()
        pinned = self.unpin(asker.name)
        view = pinned or self._recorder.view(wall)

        epoch = self._store.epoch

        def answer() -> Answer:
            self._store.require_epoch(epoch)  # its words, too, belong to the time that may have been forgotten
            # The frame may have been thinned out while the question waited.
            shown = view if self._store.frames.get(view.frame.id) else self._recorder.view(wall)
            lag = wall - shown.frame.wall
            at = round(shown.frame.t + lag, 3) if lag > 1e-3 else shown.frame.t
            return self._answer(question.model_copy(update={"at": at}), shown, arrived, asker)

        about_the_pin = pinned is not None and read_intent(question.question).scope == "present"
        try:
            return self._turns.ask(answer, asker, needs_preparation=about_the_pin)
        except Cancelled as error:
            raise Unavailable("The question was interrupted, by forgetting or by a stop. Ask again.") from error

    def ask_at(self, question: Question, arrived: float | None = None) -> Answer:
        """Asks at the question's own stream time, which a replay has just reached."""
        frame = self._recorder.view().frame
        view = self._recorder.view(frame.wall + question.at - frame.t)
        asker = Asker()
        answer = partial(self._answer, question, view, arrived or time.monotonic(), asker)
        return self._turns.ask(answer, asker, needs_preparation=False)

    def _read_ahead(self, frame: FrameRef, cancel: Cancellation) -> None:
        with suppress(Cancelled):
            try:
                self._faculties.reasoner.prepare(frame, cancel)
            except WearbuddyError as error:  # the question will meet the same trouble, and report it
                log.debug("Preparing failed. %s", error)

    def _answer(self, question: Question, view: View, arrived: float, asker: Asker) -> Answer:
        def hear(piece: str | None) -> None:
            if piece is None:
                asker.on_restart()
            else:
                asker.on_text(piece)

        epoch = self._store.epoch
        id_ = self._store.history.next_question_id() if question.id is None else question.id
        inquiry = Inquiry(id_, question, view.frame, view.stale, arrived)
        conclusion = self._faculties.reasoner.answer(inquiry, hear, asker.cancel)
        self._keep(conclusion, view.frame, epoch)
        answer = conclusion.exchange.answer
        self.answered += 1
        self.answering_seconds += answer.total_ms / 1000
        return answer

    def _keep(self, conclusion: Conclusion, now: FrameRef, epoch: int) -> None:
        store = self._store
        taught = None
        with store.still_in(epoch):
            drew_on = conclusion.drew_on
            subjects = conclusion.subjects
            if conclusion.lesson:
                footage = live_footage(store, now, "object")
                taught = store.bank.teach(conclusion.lesson, "object", [footage])
                drew_on |= store.bank.drew_on([taught])
                subjects |= {taught.name}
            store.history.add(conclusion.exchange, drew_on, subjects)
        if taught:
            self._events.publish("bank", "A clip was taught.", subject=taught.name)
        self._events.publish("answer", "A question was answered.", answer=conclusion.exchange.answer)
