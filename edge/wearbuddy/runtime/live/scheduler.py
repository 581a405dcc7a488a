"""Who gets the language model next: a waiting question, else a preparation, else background work."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal, get_args

from wearbuddy.errors import Busy
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

MAX_WAITING = 8
STARVED_SECONDS = 15.0
_IDLE_SECONDS = 0.25
_FAILURE_SECONDS = 5.0
_Kind = Literal["question", "preparation", "background", "protected"]


@dataclass(frozen=True)
class Task:
    """`run` is always called, even if `cancel` is raised before its turn, and handles its own errors."""

    run: Callable[[Cancellation], None]
    cancel: Cancellation = field(default_factory=Cancellation)


class Scheduler:
    """`background` does one small step, and says whether any was due.

    A question stops a step at once. But if questions have kept every step from finishing for `STARVED_SECONDS`,
    one runs to its end between two of them.
    """

    def __init__(self, background: Callable[[Cancellation], bool]) -> None:
        self._background = background
        self._changed, self._working = threading.Condition(), threading.Lock()
        self._questions: deque[Task] = deque()
        self._preparation: Task | None = None
        self._running: tuple[_Kind, Cancellation] | None = None
        self._holds, self._stopping = 0, False
        self._fed = self._rest_until = time.monotonic()

    @property
    def waiting(self) -> int:
        return len(self._questions)

    def ask(self, task: Task, *, needs_preparation: bool = False) -> None:
        """A question that would only start the running preparation's work again lets it finish."""
        with self._changed:
            if len(self._questions) >= MAX_WAITING or self._stopping:
                raise Busy(f"{MAX_WAITING} questions are waiting already. Ask again when they are answered.")
            self._questions.append(task)
            self._interrupt("background", *([] if needs_preparation else ["preparation"]))

    def prepare(self, task: Task) -> None:
        """Replaces an earlier preparation."""
        with self._changed:
            self._preparation = task
            self._interrupt("background", "preparation")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Stops whatever is running, and starts nothing inside the block."""
        with self._changed:
            self._holds += 1
            self._preparation = None
            self._interrupt(*get_args(_Kind))
        try:
            with self._working:
                yield
        finally:
            with self._changed:
                self._holds -= 1
                self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            for task in self._questions:
                task.cancel.cancel()
            self._interrupt(*get_args(_Kind))

    def run(self) -> None:
        while task := self._next():
            try:
                with self._working:
                    task.run(task.cancel)
            finally:
                self._running = None

    def _interrupt(self, *kinds: str) -> None:
        if (running := self._running) and running[0] in kinds:
            running[1].cancel()
        self._changed.notify_all()

    def _next(self) -> Task | None:
        with self._changed:
            while not (self._stopping and not self._questions):
                now = time.monotonic()
                if self._holds:
                    self._changed.wait(_IDLE_SECONDS)
                elif now - self._fed > STARVED_SECONDS and not self._stopping:
                    return self._begin("protected", Task(self._step))
                elif self._questions:
                    self._preparation = None
                    return self._begin("question", self._questions.popleft())
                elif task := self._preparation:
                    self._preparation = None
                    return self._begin("preparation", task)
                elif now >= self._rest_until:
                    return self._begin("background", Task(self._step))
                else:
                    self._changed.wait(self._rest_until - now)
        return None

    def _begin(self, kind: _Kind, task: Task) -> Task:
        self._running = kind, task.cancel
        return task

    def _step(self, cancel: Cancellation) -> None:
        with suppress(Cancelled):
            try:
                rest = 0.0 if self._background(cancel) else _IDLE_SECONDS
            except WearbuddyError as error:
                log.debug("Background work failed. %s", error)
                rest = _FAILURE_SECONDS
            self._fed = time.monotonic()
            self._rest_until = self._fed + rest
