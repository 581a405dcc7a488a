"""The owners in one process, driven step by step."""

import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from PIL import Image

from wearbuddy.bank.entries import Footage, Kind, Subject
from wearbuddy.bank.lessons import bank_name, live_footage, require_allowed
from wearbuddy.bridge.forwarding import open_offload
from wearbuddy.capture.gaze import Point
from wearbuddy.errors import InputError
from wearbuddy.memory.entries import FrameRef
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.schema import DATABASE, frame_id
from wearbuddy.memory.store import Store
from wearbuddy.memory.tiers import Tiers
from wearbuddy.reasoning.asking import Asking, Listener, Reasoning
from wearbuddy.reasoning.reasoner import Reasoner
from wearbuddy.records import Answer, Question
from wearbuddy.runtime.language import LanguageModels
from wearbuddy.runtime.loading import ready_bundle
from wearbuddy.runtime.perceiver import Perceiver
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation


class Pipeline:
    """Without a `memory` folder, nothing outlives it."""

    def __init__(self, settings: Settings, memory: Path | None = None) -> None:
        self.settings, self.timer = settings, Timer()
        with ExitStack() as stack:
            self.bundle = ready_bundle(settings)
            folder = memory or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wearbuddy-")))
            self.store = stack.enter_context(closing(Store(folder, durable=memory is not None)))
            self.store.require_encoder(self.bundle.manifest.index.identity)
            self.rings = stack.enter_context(closing(Rings.create(settings, self.bundle.manifest)))
            self.perceiver = stack.enter_context(
                closing(Perceiver(settings, self.bundle, self.rings, self.store, self.timer))
            )
            self.models = stack.enter_context(
                closing(
                    LanguageModels(settings, self.bundle, self.perceiver.visual_tokens, self.store.image, self.timer)
                )
            )
            self.tiers = Tiers(settings, self.bundle.manifest.index, self.rings, self.store)
            offload = stack.enter_context(
                closing(open_offload(settings, self.store, self.bundle.manifest.index.identity, self.timer))
            )
            reasoner = Reasoner(
                settings,
                self.bundle.manifest,
                self.models.roles,
                self.perceiver,
                self.tiers,
                self.store,
                offload,
                self.timer,
            )
            self._resources = stack.pop_all()
        self.reasoner: Reasoning = reasoner
        self.bank = reasoner.bank
        self._next_frame: int | None = None
        self.now: FrameRef | None = self.store.newest_frame()

    def close(self) -> None:
        self._resources.close()

    @property
    def recording(self) -> bool:
        return self._next_frame is not None

    def begin(self, source: str, started: float | None = None) -> None:
        """Starts a recording. Unless `started` is given, it follows the last one even if that was played fast."""
        if started is None:
            started = max(time.time(), self.now.wall + 1 if self.now else 0)
        self._next_frame = frame_id(self.store.begin_recording(source, started, self.bundle.manifest.index.identity), 0)
        self.perceiver.start_afresh()

    def observe(self, t: float, image: Image.Image, gaze: Point | None = None) -> None:
        assert self._next_frame is not None
        observation = self.perceiver.observe(self._next_frame, t, image, gaze)
        self._next_frame += 1
        with self.timer.span("store"):
            self.store.add_frame(observation)
            self.now = self.store.frame(observation.frame)

    def work(self, cancel: Cancellation) -> bool:
        """Does one background job. False if none is due."""
        job = self.reasoner.next_job(self.now)
        if job and (result := job(cancel)):
            self.store.keep(result)
        return job is not None

    def settle(self) -> None:
        while self.work(Cancellation()):
            pass

    def teach(self, name: str, kind: Kind, clips: Sequence[Footage]) -> Subject:
        require_allowed(kind, len(clips), self.settings.remember_people)
        self.store.bank.teach(bank_name(name), kind, clips)
        self.settle()
        return self.store.bank.subject(bank_name(name))

    def borrow_bank(self, home: Path) -> None:
        """Copies the bank in `home`, if there is one, into this temporary memory."""
        if (home / DATABASE).exists():
            with closing(StoreReader(home)) as wearers:
                self.store.bank.load(wearers.bank.dump())

    def ask(self, question: Question, on_text: Listener | None = None, arrived: float | None = None) -> Answer:
        arrived = time.monotonic() if arrived is None else arrived
        if self.now is None:
            raise InputError("Nothing has been seen yet. Watch a recording or observe a picture first.")
        if question.id is None:
            question = question.model_copy(update={"id": self.store.next_question_id()})
        exchange = self.reasoner.answer(Asking(question, self.now, arrived, on_text, Cancellation()))
        if exchange.lesson:
            self.teach(exchange.lesson, "object", [live_footage(self.store, self.now, "object")])
        self.store.add_exchange(exchange)
        return exchange.answer
