"""The parent: the workers, the store's one writer, and what the API can ask of them."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from PIL import Image

from wearbuddy.bank.entries import Footage, Kind, Subject
from wearbuddy.bank.lessons import bank_name, live_footage, require_allowed
from wearbuddy.capture.gaze import GazeTrack
from wearbuddy.capture.sources import Source
from wearbuddy.errors import InputError, Unavailable
from wearbuddy.memory.entries import FrameRef, Span
from wearbuddy.memory.frame_ring import FrameRing
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.store import Store
from wearbuddy.memory.tiers import Tiers
from wearbuddy.reasoning.retrieval import search_frames
from wearbuddy.records import Forgotten, Found, Question
from wearbuddy.runtime.live.channel import Call
from wearbuddy.runtime.live.conversation import Conversation, Listener
from wearbuddy.runtime.live.heat import Heat
from wearbuddy.runtime.live.intake import Intake
from wearbuddy.runtime.live.scheduler import Scheduler
from wearbuddy.runtime.live.supervisor import Worker
from wearbuddy.runtime.loading import ready_bundle
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import WearbuddyError
from wearbuddy_models.speech import require_voice

_FIRST_SPEECH_SECONDS = 900.0  # the model may have to be downloaded
_PAUSED = "paused"
_ACKNOWLEDGE_SECONDS = 10.0


class Service:
    def __init__(self, settings: Settings, source: Source, gaze: GazeTrack | None = None) -> None:
        self.settings, self.source, self.timer = settings, source, Timer()
        with ExitStack() as stack:
            self.store = stack.enter_context(closing(Store(settings.home)))
            self.bundle = bundle = ready_bundle(settings)
            self.store.require_encoder(bundle.manifest.index.identity)
            self.rings = rings = stack.enter_context(closing(Rings.create(settings, bundle.manifest)))
            self._frames = frames = FrameRing()
            stack.callback(frames.ring.close)
            self._resources = stack.pop_all()
        self.tiers = Tiers(settings, bundle.manifest.index, rings, self.store)
        self.intake, self.scheduler = Intake(settings, self.store, self.timer, gaze), Scheduler(self._work)
        self.heat, self.host, self.paused = Heat(settings), "", self.store.flag(_PAUSED)
        self._stopping, self._controlling = threading.Event(), threading.Lock()
        self._threads: list[threading.Thread] = []

        worker = partial(Worker, timer=self.timer)
        self._capture = worker(
            "capture", "capturing:Capturing", (source, settings.fps, frames), on_note=self.intake.hear
        )
        self._perceive = worker("perceive", "perceiving:Perceiving", (settings, bundle, rings, frames))
        self._reason = worker(
            "reason",
            "reasoning:Reasoning",
            (settings, bundle, rings),
            on_call=self._relay,
            on_note=partial(setattr, self, "host"),
        )
        self._listen = worker("listen", "listening:Listening", (settings,))
        self._essential = self._capture, self._perceive, self._reason
        self.workers = list(self._essential)
        self.conversation = Conversation(self.store, self.intake, self.scheduler, self._reason)

    def start(self) -> None:
        """Returns when the models are loaded. The stream starts then, so that its first seconds are not lost."""
        for worker in self.workers:
            worker.start()
        while not all(worker.ready for worker in self.workers):
            if failure := next((worker.failure for worker in self.workers if worker.failure), None):
                raise failure
            time.sleep(0.05)
        self.intake.begin(repr(self.source), self.bundle.manifest.index.identity)
        self._tend_capture()
        for loop in (partial(self.intake.run, self._perceive, self._stopping), self.scheduler.run, self._tend):
            self._threads.append(threading.Thread(target=loop, daemon=True))
            self._threads[-1].start()

    def close(self) -> None:
        self._stopping.set()
        self.scheduler.stop()
        for worker in self.workers:
            worker.stop()
        for worker in self.workers:
            worker.join()
        for thread in self._threads:
            thread.join(0.3)
        self._resources.close()

    @property
    def backends(self) -> dict[str, str]:
        return {module: backend for worker in self.workers for module, backend in worker.backends.items()}

    @property
    def broken(self) -> bool:
        return not all(thread.is_alive() for thread in self._threads)

    @property
    def ready(self) -> bool:
        """A source that is lost does not keep the memory from being asked."""
        intake = self.intake
        first_frame_due = self.source.kind != "push" and intake.source.name in ("connecting", "live")
        waiting = first_frame_due and not (intake.stored or self.paused or intake.disk_problem)
        return bool(self._threads) and all(worker.ready for worker in self._essential) and not waiting

    def ask(self, question: Question, listener: Listener) -> Cancellation:
        """`listener` hears pieces of text (None withdraws them), then the answer once it is stored, or an error."""
        self._require_started()
        return self.conversation.ask(question, listener)

    def prepare(self) -> FrameRef:
        """Pins the frame that the next question's "this" means, and starts encoding it."""
        self._require_started()
        if self._capture.ready:
            self._capture.call("grab")
            self.intake.catch_up(2)
        return self.conversation.pin()

    def transcribe(self, sound: bytes) -> str:
        """Silence asks nothing, so it also lets go of the pinned frame."""
        self._require_started()
        require_voice()
        with self._controlling:
            if self._listen not in self.workers:
                self.workers.append(self._listen)
                self._listen.start()
        text: str = self._listen.call("transcribe", sound, timeout=_FIRST_SPEECH_SECONDS)
        if not text:
            self.conversation.unpin()
        return text

    def push(self, image: Image.Image, captured: float) -> bool:
        self._require_started()
        if self.source.kind != "push":
            raise InputError("This service has a source of its own. Start it with `wearbuddy run push` to push frames.")
        return not self.paused and bool(self._capture.call("push", image, captured))

    def embed_phrase(self, text: str) -> Floats:
        with self.timer.span("text encoder", elsewhere=True):
            vector: Floats = self._perceive.call("embed_phrase", text)
        return vector

    def search(self, text: str, span: Span, limit: int) -> list[Found]:
        with self.timer.span("search"):
            return search_frames(self.embed_phrase, self.tiers, text, self.store.newest_frame(), span, limit)

    def set_paused(self, paused: bool) -> None:
        """A pause releases the source, and outlasts a restart."""
        self._require_started()
        with self._controlling, self.intake.held():
            self.paused = paused
            self.intake.expect_gap(_PAUSED)
            self._tend_capture()
            self.store.set_flag(_PAUSED, paused)

    def teach(self, name: str, kind: Kind, clips: Sequence[Footage], seconds: float | None = None) -> Subject:
        """Without `clips`, from the last `seconds` of the stream. The entries are built in the background."""
        self._require_started()
        require_allowed(kind, len(clips) or 1, self.settings.remember_people)
        with self.store.still_in(self.store.epoch):
            if not clips:
                now, age = self.conversation.view()
                if age > self.settings.stale_seconds:
                    raise InputError("There is no live view to teach from. Resume the recording, or give photos.")
                clips = [live_footage(self.store, now, kind, seconds)]
            return self.store.bank.teach(bank_name(name), kind, clips)

    def forget(self, span: Span) -> Forgotten:
        with self.erasing():
            return self.store.forget(span, keep_recording=self.intake.recording)

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Nothing runs inside the block. After it, every worker has dropped what it held, or has been ended."""
        self._require_started()
        with self._controlling, self.scheduler.held(), self.intake.held():
            self.conversation.unpin()
            try:
                yield
            finally:
                owned = (
                    (self._reason, None),
                    (self._perceive, self.rings.clear),
                    (self._capture, self._frames.ring.clear),
                )
                for worker, clear_rings in owned:
                    try:
                        worker.call("forget", timeout=_ACKNOWLEDGE_SECONDS)
                    except WearbuddyError:
                        worker.restart()
                        if clear_rings:
                            clear_rings()

    def _require_started(self) -> None:
        if not self._threads or self._stopping.is_set():
            raise Unavailable(
                "The service is starting or stopping. Wait until `wearbuddy status` says that it is ready."
            )

    def _work(self, cancel: Cancellation) -> bool:
        epoch, now = self.store.epoch, self.store.newest_frame()
        if not (self._reason.ready and self._perceive.ready):
            return False
        due, result = self._reason.call("work", now, cancel=cancel)
        if result:
            with self.store.still_in(epoch):
                self.store.keep(result)
        return bool(due)

    def _relay(self, call: Call) -> object:
        return self._perceive.call(call.method, *call.arguments, cancel=call.cancel)

    def _tend(self) -> None:
        while not self._stopping.wait(0.5):
            with self._controlling, suppress(WearbuddyError):
                self.heat.check()
                self._tend_capture()
                self.intake.watch_clock()

    def _tend_capture(self) -> None:
        if self._capture.ready:
            self._capture.call(
                "tend", self.intake.origin, not self.paused, self.heat.slowdown, timeout=_ACKNOWLEDGE_SECONDS
            )
        else:
            self.intake.expect_gap("capture restarted")
