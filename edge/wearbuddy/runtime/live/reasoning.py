"""The reason owner as a worker. It reads the store and the rings, and asks perception for what they lack."""

import time

from wearbuddy.bank.entries import Merge
from wearbuddy.bridge.forwarding import open_offload
from wearbuddy.memory.entries import Exchange, FrameRef, Summary
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.tiers import Tiers
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.reasoner import Reasoner
from wearbuddy.records import Question
from wearbuddy.runtime.language import LanguageModels
from wearbuddy.runtime.live.channel import Call, Channel
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.cores import share_cores
from wearbuddy_models.prompt import Picture


class _RemotePerceiver:
    def __init__(self, parent: Channel, rings: Rings, timer: Timer) -> None:
        self._parent, self._rings, self._timer = parent, rings, timer

    def embed_phrase(self, text: str) -> Floats:
        with self._timer.span("text encoder", elsewhere=True):
            vector: Floats = self._parent.call("embed_phrase", text)
        return vector

    def embed_picture(self, picture: Picture, cancel: Cancellation) -> Floats:
        with self._timer.span("bank", elsewhere=True):
            vectors: Floats = self._parent.call("embed_picture", picture, cancel=cancel)
        return vectors

    def visual_tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        if (tokens := self._rings.visual_tokens(picture)) is not None:
            self._timer.count("cache/token ring hits")
            return tokens
        with self._timer.span("vision tower", elsewhere=True):
            encoded: Array = self._parent.call("visual_tokens", picture, cancel=cancel)
        return encoded


class Reasoning:
    def __init__(self, parent: Channel, timer: Timer, settings: Settings, bundle: Bundle, rings: Rings) -> None:
        self._settings, self._bundle, self._timer = settings, bundle, timer
        self._store, self._perceiver = StoreReader(settings.home), _RemotePerceiver(parent, rings, timer)
        self._tiers = Tiers(settings, bundle.manifest.index, rings, self._store)
        self._models = LanguageModels(settings, bundle, self._perceiver.visual_tokens, self._store.image, timer)
        share_cores(settings.home / "cores.lock", settings.threads)
        encoder = bundle.manifest.index.identity
        self._offload = open_offload(settings, self._store, encoder, timer, lambda state: parent.note(("host", state)))
        self._reasoner = self._new_reasoner()

    def backends(self) -> dict[str, str]:
        return self._models.backends

    def answer(self, call: Call, question: Question, now: FrameRef, arrived: float, age: float) -> Exchange:
        """`age` is that of the frame `now` when the wearer began to ask."""
        waited = round(1000 * (time.monotonic() - arrived), 2)
        asking = Asking(question, now, arrived, call.emit, call.cancel, stale=age > self._settings.stale_seconds)
        exchange = self._reasoner.answer(asking)
        exchange.answer.timings["waiting"] = waited
        return exchange

    def work(self, call: Call, now: FrameRef | None) -> tuple[bool, Summary | Merge | None]:
        """Whether a job was due, and what it gives the store."""
        job = self._reasoner.next_job(now)
        return job is not None, job(call.cancel) if job else None

    def prepare(self, call: Call, now: FrameRef) -> None:
        with self._timer.span("prefill"):
            self._reasoner.prepare(now, call.cancel)

    def forget(self, _call: Call) -> None:
        self._offload.forget()
        self._models.wipe()
        self._reasoner = self._new_reasoner()

    def _new_reasoner(self) -> Reasoner:
        roles = self._models.roles
        return Reasoner(
            self._settings,
            self._bundle.manifest,
            roles,
            self._perceiver,
            self._tiers,
            self._store,
            self._offload,
            self._timer,
        )
