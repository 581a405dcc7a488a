"""Has the reasoner do its tasks, keeps what they give, and rests those that fail."""

import logging
import time
from typing import NamedTuple

from wearbuddy.background.tasks import IdleTask, Postponed, Product, Progress, Row
from wearbuddy.errors import Unfinished
from wearbuddy.records.subjects import Merge
from wearbuddy.runtime.alerting import Alerting
from wearbuddy.runtime.components import Components
from wearbuddy.runtime.event_log import Problems
from wearbuddy.store.bank_rows import Grown
from wearbuddy.store.keyframe_rows import NewBoxes, NewTokens
from wearbuddy.store.meanings import NewMeaning
from wearbuddy.store.notes import NewNote
from wearbuddy.store.rewriting import Reindexed
from wearbuddy.store.sensed import Reached, Undescribed
from wearbuddy.store.stay_rows import NewStay
from wearbuddy.store.store import Store
from wearbuddy.store.thing_rows import Whereabouts
from wearbuddy.store.watch_rows import NewAlert
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

FIRST_REST_SECONDS = 5.0  # doubled after each failure
_LONGEST_REST_SECONDS = 600.0
_TRIES_BEFORE_GIVING_WAY = 3


class _Failure(NamedTuple):
    tries: int
    retry_at: float


class TaskRunner:
    """The failures are counted here, not in the reasoner, so that a task which crashes that process rests too."""

    def __init__(self, store: Store, components: Components, problems: Problems, alerting: Alerting) -> None:
        self._store = store
        self._components = components
        self._problems = problems
        self._events = problems.events
        self._alerting = alerting
        self._failures: dict[IdleTask, _Failure] = {}

    def step(self, progress: Progress, cancel: Cancellation) -> bool:
        """Does the most urgent task, or one step of it. False if none is due."""
        reasoner = self._components.reasoner
        epoch = self._store.epoch
        postponed = self._postponed()
        task = reasoner.next_task(progress, postponed)
        if task is None:
            # Whatever has rested and was not offered again is no longer due.
            self._drop(self._failures.keys() - postponed.resting)
            return False
        try:
            self._keep(reasoner.do(task, cancel), epoch, cancel)
        except Unfinished:
            pass
        except Cancelled:
            raise
        except Exception as error:
            self._rest(task, error)
        else:
            self._drop(self._failures.keys() & {task})
        return True

    def reset(self) -> None:
        """Drops the failed tasks, which name what may have been erased."""
        self._drop(set(self._failures))

    def _postponed(self) -> Postponed:
        now = time.monotonic()
        resting = frozenset(task for task, failure in self._failures.items() if failure.retry_at > now)
        given_up = frozenset(task for task in resting if self._failures[task].tries >= _TRIES_BEFORE_GIVING_WAY)
        return Postponed(resting, given_up)

    def _keep(self, product: Product, epoch: int, cancel: Cancellation) -> None:
        for item in product:
            if isinstance(item, Reindexed):  # it writes files, and takes only the frames that are left by then
                self._store.reindex(item, cancel)
                continue
            with self._store.database.lock:  # so that no erasure comes between storing a thing and its event
                self._store.require_epoch(epoch)
                self._store_one(item)

    def _store_one(self, item: Row) -> None:
        store = self._store
        match item:
            case NewNote():
                store.notes.add(item)
            case NewBoxes():
                store.boxes.add(item)
            case NewTokens():
                store.tokens.add(item)
            case Reached():
                store.sensed.advance(item)
            case Undescribed():
                store.undescribed.remove(item)
            case NewAlert():
                self._alerting.raise_alert(item)
            case NewMeaning():
                store.meanings.add(item)
            case NewStay():
                store.stays.add(item)
            case Whereabouts():
                store.whereabouts.add(item)
            case Merge():
                if studied := store.bank.merge(item):
                    self._events.publish("bank", "A clip was studied.", subject=studied)
            case Grown():
                store.bank.grow(item)
                self._events.publish("bank", "A view was added from the stream.", subject=item.subject)

    def _rest(self, task: IdleTask, error: Exception) -> None:
        earlier = self._failures[task].tries if task in self._failures else 0
        rest = min(FIRST_REST_SECONDS * 2 ** min(earlier, 16), _LONGEST_REST_SECONDS)
        self._failures[task] = _Failure(earlier + 1, time.monotonic() + rest)
        cause = str(error) if isinstance(error, WearbuddyError) else repr(error)
        log.debug("%s failed.", task.producer, exc_info=error)
        self._problems.report(task.producer, f"{task.producer} failed, and will be tried again. {cause}")

    def _drop(self, tasks: set[IdleTask]) -> None:
        for task in tasks:
            del self._failures[task]
        still_failing = {task.producer for task in self._failures}
        for producer in {task.producer for task in tasks} - still_failing:
            self._problems.clear(producer)
