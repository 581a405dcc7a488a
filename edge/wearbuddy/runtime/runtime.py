"""The one owner of the store and its rules. Every interface is a thin caller of this."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from PIL import Image

from wearbuddy.actions.previews import describe_erasure
from wearbuddy.background.tasks import Progress
from wearbuddy.clock import parse_moment, uptime
from wearbuddy.errors import InputError, NotFound, Unavailable
from wearbuddy.files.archive import zipped
from wearbuddy.language.words import content_words
from wearbuddy.perception.pages import pages_for
from wearbuddy.perception.screening import Screen
from wearbuddy.records.answers import Answer, Feedback, NoteSource, PastAnswer, Question, QuestionId
from wearbuddy.records.explanations import Explanation
from wearbuddy.records.memories import LARGEST_ID, Erasure, Forgotten, Found, Imported, Note, SensorNote, Stretch
from wearbuddy.records.record import clean_text
from wearbuddy.records.watches import Alert, NewWatch, Watch, WatchChange
from wearbuddy.runtime.alerting import Alerting
from wearbuddy.runtime.bank_keeper import BankKeeper
from wearbuddy.runtime.committer import Committer
from wearbuddy.runtime.companion import Asker, Contents, Erasable, Moment, require_what_to_forget
from wearbuddy.runtime.components import Components, Turns
from wearbuddy.runtime.conversation import Conversation
from wearbuddy.runtime.event_log import EventStream, Problems
from wearbuddy.runtime.explaining import explain
from wearbuddy.runtime.hearing import Hearing
from wearbuddy.runtime.housekeeper import Housekeeper
from wearbuddy.runtime.importer import Importer
from wearbuddy.runtime.recorder import Recorder
from wearbuddy.runtime.retention import Retention
from wearbuddy.runtime.sensor_notes import SensorNotes
from wearbuddy.runtime.task_runner import TaskRunner
from wearbuddy.runtime.watch_undo import WatchUndo
from wearbuddy.search.browsing import Sought, search_memory
from wearbuddy.search.finder import finder_for
from wearbuddy.search.timeline import Page, timeline
from wearbuddy.settings import Settings
from wearbuddy.sources.sound import Sound
from wearbuddy.store.erasing import losses_in, losses_with_notes, losses_with_subject
from wearbuddy.store.exporting import export_bank
from wearbuddy.store.folder import save_paused
from wearbuddy.store.spans import Span
from wearbuddy.store.store import Store
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation


class Runtime(BankKeeper):
    """A `Companion`, whose protocol describes the calls that have no docstring here."""

    def __init__(
        self, settings: Settings, store: Store, components: Components, turns: Turns, problems: Problems, timer: Timer
    ) -> None:
        self.settings = settings
        self.store = store
        self.timer = timer
        self.problems = problems
        self._components = components
        self._turns = turns
        self._events = problems.events
        self.housekeeper = Housekeeper(settings, store, problems)
        self.recorder = Recorder(settings, store, components, self.housekeeper, problems, timer)
        self.retention = Retention(settings, store, self.recorder, problems)
        self.alerting = Alerting(settings, store, self.recorder, self._events, self.set_paused)
        self.committer = Committer(
            store,
            self.recorder,
            self._events,
            self.alerting,
            lambda span: self._forget(lambda: span),
            self._delete_notes,
            self.delete_subject,
            settings.dossier,
        )
        self.conversation = Conversation(
            settings,
            store,
            self.recorder,
            components,
            turns,
            self.committer,
            lambda request: self.hearing.opened(request),
        )
        self.hearing: Hearing = Hearing(settings, store, self.recorder, components, self.conversation)
        self._importer = Importer(store, self.recorder, self.housekeeper, components, self.hearing)
        self._sensor_notes = SensorNotes(store, self.recorder, self.housekeeper)
        self._tasks = TaskRunner(store, components, problems, self.alerting)
        self.watch_undo = WatchUndo(self.alerting)
        self._announced_pause = self.paused
        self._erased_at = 0.0

    def close(self) -> None:
        self._events.close()
        self.store.close()

    # Taking in

    @property
    def paused(self) -> bool:
        return self.recorder.paused

    def observe(
        self,
        image: Image.Image,
        t: float | None = None,
        gaze: tuple[float, float] | None = None,
        began: float = math.inf,
    ) -> None:
        """Stores one picture. `began` is the uptime at which its upload started."""
        if t is not None:
            self.reach(t)
        with self.recorder.lock:
            if began < self.recorder.fence:
                raise Unavailable("The picture was on its way during a pause or a forgetting, so it was not stored.")
            if self.recorder.recording is None:
                self.recorder.begin("pictures")
            if not self.recorder.take(self._time_of_next_picture(t), image, gaze):
                raise Unavailable("Another frame was captured at the same moment or later. This one was not stored.")
        self.settle()

    def reach(self, t: float) -> None:
        """In a paused recording that runs on its frames' times, only this tells it that the pause may be over."""
        if self.recorder.told_to_stop and not self.recorder.live:
            self.alerting.tick(self._wall_at(t))

    def _wall_at(self, t: float) -> float:
        return self.recorder.now() + max(0.0, t - self.recorder.t)

    def add_note(self, note: SensorNote) -> Note:
        return self._sensor_notes.add(note)

    def set_paused(self, paused: bool) -> None:
        """Stops or resumes a live recording. A pause holds even if it cannot be saved, and else outlasts a restart."""
        recorder = self.recorder
        recorder.told_to_stop = paused
        if paused:
            recorder.unsaved_pause = True
        elif self.paused:
            recorder.fence = uptime()
        save_paused(self.store.folder, paused)
        with recorder.lock:  # which lets a frame that is on its way arrive first
            recorder.unsaved_pause = False
            recorder.note_pause(paused)
            changed = paused != self._announced_pause
            self._announced_pause = paused
        if changed and paused:
            self._events.publish("pause", "Recording is paused.")
        elif changed:
            self._events.publish("resume", "Recording has resumed.")

    def known_imports(self, digests: Sequence[str]) -> list[str]:
        return [digest for digest in digests if self.store.imports.find(digest)]

    def begin_import(self, source: str, digest: str, seconds: float, started: float | None) -> Imported:
        imported = self._importer.begin(source, digest, seconds, started)
        return imported.model_copy(update={"wants_sound": self.settings.hear and not imported.frames})

    def import_sound(self, recording: int, sound: Sound, *, is_last: bool) -> None:
        if not self.settings.hear:
            raise InputError("Sound is taken only while `hear` is set.")
        self._importer.add_sound(recording, sound, is_last=is_last)

    def import_frame(self, recording: int, t: float, image: Image.Image) -> None:
        self._importer.add(recording, t, image)

    def finish_import(self, recording: int) -> Imported:
        imported = self._importer.finish(recording)
        self._turns.settle(partial(self._tasks.step, Progress(recording=recording, until_t=math.inf)))
        return imported

    def work(self, cancel: Cancellation) -> bool:
        """Does one step of the tasks. False if none is due."""
        return self._tasks.step(self._progress(), cancel)

    def settle(self) -> None:
        """Has the due tasks done: in one process now, and in the service when it is idle."""
        self._turns.settle(self.work)
        self.alerting.tick()

    def reindex(self) -> None:
        """Has the frames that another encoder indexed done anew."""
        self._turns.settle(partial(self._tasks.step, Progress(reindexes=True)))

    def finish_recording(self) -> None:
        """Has the senses work on the open recording's last frames too, since no more are expected."""
        self._turns.settle(partial(self._tasks.step, self._progress()._replace(until_t=math.inf)))
        self.alerting.tick()

    # Asking

    def ask(self, question: str, choices: Sequence[str] = (), asker: Asker | None = None) -> Answer:
        answer = self.conversation.ask(question, choices, asker or Asker())
        self._study()
        return answer

    def ask_at(self, question: Question, arrived: float | None = None) -> Answer:
        """Asks at the question's own stream time, which a replay has just reached."""
        self.alerting.tick(self._wall_at(question.at))
        answer = self.conversation.ask_at(question, arrived)
        self._study()
        return answer

    def feedback(self, question: QuestionId | None, feedback: Feedback) -> PastAnswer:
        marked = self.committer.mark(question, feedback)
        self._events.publish("feedback", "An answer was marked.")
        return marked.record()

    # Looking through the memory

    def history(self, limit: int | None = None) -> list[PastAnswer]:
        return [exchange.record() for exchange in self.store.history.newest(limit)]

    def explain(self, question: QuestionId | None = None) -> Explanation:
        return explain(self.store, question)

    def jpeg(self, frame: int) -> bytes:
        return self.store.jpeg(frame)

    def jpeg_to_share(self, frame: int) -> bytes:
        jpeg = self.store.jpeg(frame)
        pages = pages_for(self.settings, self._components.manifest, self._components.perceiver, self.store)
        if Screen(self.store, pages).shows_a_secret(frame, Cancellation()):
            raise InputError("That picture shows a card number, a code or a password, so it stays on the device.")
        return jpeg

    def search(self, text: str, start: Moment, end: Moment, limit: int) -> list[Found]:
        text = clean_text(text, "search")
        span = self.span(start, end)
        words = content_words(text) or text.split()
        with self.timer.span("search"):
            components = self._components
            finder = finder_for(self.settings, components.manifest, components.perceiver, components.tiers, self.store)
            sought = Sought(text, words, components.perceiver.probe(text))
            return search_memory(self.store, components.tiers, finder, sought, span, limit)

    def timeline(self, start: Moment, end: Moment) -> list[Stretch]:
        return self.timeline_page(start, end).stretches

    def timeline_page(self, start: Moment, end: Moment, before: float = math.inf, limit: int = LARGEST_ID) -> Page:
        tiers = None if self.recorder.recording is None else self._components.tiers
        return timeline(self.store, self.span(start, end), tiers, before, limit)

    def notes(self, start: Moment, end: Moment, source: NoteSource | None) -> list[Note]:
        return self.store.notes.within(self.span(start, end), source, private_too=True)

    def export(self, contents: Contents) -> Iterator[bytes]:
        return zipped(export_bank(self.store) if contents == "bank" else self.store.export())

    def events(self, after: int | None, timeout: float | None) -> EventStream:
        return self._events.follow(after, timeout)

    def span(self, start: Moment, end: Moment) -> Span:
        """The wall times that two moments name. Stream times belong to the newest recording."""
        newest = self.store.frames.newest()
        now = self.recorder.latest()
        started = newest.wall - newest.t if newest else now
        span = Span(
            -math.inf if start is None else parse_moment(start, started, now),
            math.inf if end is None else parse_moment(end, started, now),
        )
        if span.start > span.end:
            raise InputError(f"The span ends ({end}) before it starts ({start}). Swap the two.")
        return span

    # Forgetting

    def preview(self, target: Erasable) -> Erasure:
        store = self.store
        if target.note is not None:
            losses = losses_with_notes(store, [self._told_note(target.note)])
        elif target.subject is not None:
            losses = losses_with_subject(store, store.bank.subject(target.subject).name)
        else:
            require_what_to_forget(target.start, target.end, target.everything)
            losses = losses_in(store, Span() if target.everything else self._span_so_far(target.start, target.end))
        return describe_erasure(losses, self.recorder.now())

    def forget(self, start: Moment, end: Moment, *, everything: bool) -> Forgotten:
        require_what_to_forget(start, end, everything)
        if everything:  # which must not need a sound database
            return self._forget(Span)
        self.span(start, end)  # a mistake in it should interrupt nothing
        return self._forget(partial(self._span_so_far, start, end))

    def _forget(self, span: Callable[[], Span]) -> Forgotten:
        """`span` is asked once all work has stopped, so that "now" takes in the last frame."""
        with self._erasing():
            self._importer.call_off()
            forgotten = self.store.forget(span())
        self._events.publish("forget", "A part of the memory was forgotten.", forgotten=forgotten)
        return forgotten

    def forget_note(self, note: int) -> Forgotten:
        return self._delete_notes((self._told_note(note).id,))

    def _told_note(self, note: int) -> Note:
        told = [each for each in self.store.notes.with_ids([note], private_too=True) if each.source == "told"]
        if not told:
            raise NotFound(
                f"None of your notes has the id {note}. `wearbuddy memory notes --source told` lists them. "
                "To erase what was heard, read or summarised, forget its span of time."
            )
        return told[0]

    def _delete_notes(self, notes: tuple[int, ...]) -> Forgotten:
        with self._erasing():
            forgotten = self.store.forget_notes(notes)
        self._events.publish("forget", "A note was deleted.", forgotten=forgotten)
        return forgotten

    def expire(self) -> None:
        """Forgets what is older than `retention_days`."""
        if self.retention.expired_before() is None:
            return
        with self._erasing():
            before = self.retention.expired_before()  # again, since the clock may have stepped while work was stopping
            if before is None:
                return
            forgotten = self.store.expire(before)
        self._events.publish("forget", "What was older than the retention was forgotten.", forgotten=forgotten)

    # Watches

    def add_watch(self, wanted: NewWatch) -> Watch:
        return self.alerting.add(wanted, self.recorder.now())

    def watches(self) -> list[Watch]:
        return self.store.watches.all()

    def change_watch(self, watch: int, change: WatchChange) -> Watch | None:
        with self.watch_undo.noting(watch):
            return self.alerting.change(watch, change)

    def remove_watch(self, watch: int) -> None:
        with self.watch_undo.noting(watch):
            self.alerting.remove(watch)

    def alerts(self, limit: int | None = None) -> list[Alert]:
        return self.store.alerts.newest(limit)

    @contextmanager
    def _erasing(self) -> Iterator[None]:
        with self._turns.held(), self.recorder.lock:
            try:
                yield
            finally:
                self.conversation.unpin_all()
                self._tasks.reset()
                self.alerting.reset()
                self.watch_undo.reset()
                self._events.drop_memories()
                self._components.reset()
                self._erased_at = self.recorder.fence = uptime()

    def _span_so_far(self, start: Moment, end: Moment) -> Span:
        """It ends no later than now, so that an erasure which has to be tried again takes nothing newer."""
        span = self.span(start, end)
        return Span(span.start, min(span.end, self.recorder.latest()))

    def _study(self) -> None:
        if self.store.bank.waiting() or self.store.meanings.lacking():
            self._turns.settle(partial(self._tasks.step, Progress()))

    def _progress(self) -> Progress:
        recorder = self.recorder
        last_t = recorder.times[-1] if recorder.times else 0.0
        if not recorder.live:
            # A caller is waiting, so only the recording just before this one is finished off.
            return Progress(recorder.last_frame(), recorder.recording, last_t, earlier=1)
        # Time goes on when the frames stop, but a frame may still be on its way.
        until_t = max(last_t, recorder.t - recorder.stale_seconds)
        return Progress(recorder.last_frame(), recorder.recording, until_t, earlier=None, reindexes=True)

    def _time_of_next_picture(self, t: float | None) -> float:
        recorder = self.recorder
        if recorder.refuses_input:
            raise Unavailable("Recording is paused, so the picture was not stored. Resume it first.")
        if recorder.live:
            return round(recorder.t if t is None else t, 3)
        if not recorder.times:
            return t or 0.0
        if t is None:
            return recorder.t + 1 / self.settings.fps
        if t <= recorder.t:
            raise InputError(f"A picture at {t} s cannot follow one at {recorder.t} s. Give times that increase.")
        return t
