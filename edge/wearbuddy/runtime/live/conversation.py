"""The parent's side of asking: which frame "this" means, a question's turn, and keeping its answer."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from wearbuddy.bank.lessons import live_footage
from wearbuddy.clock import uptime
from wearbuddy.english.intent import read_intent
from wearbuddy.errors import InputError, Unavailable
from wearbuddy.memory.entries import FrameRef
from wearbuddy.memory.store import Store
from wearbuddy.records import Answer, Question
from wearbuddy.runtime.live.intake import Intake
from wearbuddy.runtime.live.scheduler import Scheduler, Task
from wearbuddy.runtime.live.supervisor import Worker
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

PIN_SECONDS = 60.0
Listener = Callable[[str | Answer | WearbuddyError | None], None]


class View(NamedTuple):
    """The newest frame at some moment, and its age then."""

    frame: FrameRef
    age: float


class Conversation:
    def __init__(self, store: Store, intake: Intake, scheduler: Scheduler, reason: Worker) -> None:
        self._store, self._intake, self._scheduler, self._reason = store, intake, scheduler, reason
        self.answered, self.answering_seconds = 0, 0.0
        self._pinned: View | None = None
        self._pinned_at = 0.0

    def view(self) -> View:
        if (now := self._store.newest_frame()) is None:
            raise InputError("Nothing has been seen yet. Check the source with `wearbuddy status`.")
        return View(now, self._intake.wall() - now.wall)

    def pin(self) -> FrameRef:
        view = self.view()
        self._pinned, self._pinned_at = view, uptime()
        self._scheduler.prepare(Task(partial(self._read_ahead, view.frame)))
        return view.frame

    def unpin(self) -> None:
        self._pinned = None

    def ask(self, question: Question, listener: Listener) -> Cancellation:
        pinned, self._pinned = self._pinned, None
        if pinned and (uptime() - self._pinned_at > PIN_SECONDS or not self._store.frame(pinned.frame.id)):
            pinned = None
        view, wall, arrived = pinned or self.view(), self._intake.wall(), time.monotonic()
        task = Task(partial(self._answer, question, view, wall, arrived, listener))
        self._scheduler.ask(task, needs_preparation=read_intent(question.question).source == "present")
        return task.cancel

    def _read_ahead(self, frame: FrameRef, cancel: Cancellation) -> None:
        # The question will meet the same trouble, and report it.
        with suppress(Cancelled, WearbuddyError), self._intake.giving_way():
            self._reason.call("prepare", frame, cancel=cancel)

    def _answer(
        self, question: Question, view: View, wall: float, arrived: float, listener: Listener, cancel: Cancellation
    ) -> None:
        store = self._store
        try:
            cancel.check()
            epoch = store.epoch
            now, age = view if store.frame(view.frame.id) else self.view()  # it may have been forgotten meanwhile
            id_ = store.next_question_id() if question.id is None else question.id
            question = question.model_copy(update={"id": id_, "at": round(now.t + max(0.0, wall - now.wall), 3)})
            with self._intake.giving_way():
                exchange = self._reason.call("answer", question, now, arrived, age, cancel=cancel, on_event=listener)
            with store.still_in(epoch):
                if exchange.lesson:
                    store.bank.teach(exchange.lesson, "object", [live_footage(store, now, "object")])
                store.add_exchange(exchange)
        except Cancelled:
            listener(Unavailable("The question was interrupted, by forgetting or by a stop. Ask again."))
        except WearbuddyError as error:
            listener(error)
        else:
            self.answered += 1
            self.answering_seconds += exchange.answer.total_ms / 1000
            listener(exchange.answer)
