"""Sends the heavy steps to the host. With the placement `auto`, the device does any that the host does not."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from wearbuddy.bank.entries import Clip, Merge, Subject
from wearbuddy.bank.queries import BankQuery, Judgement
from wearbuddy.bridge import protocol as wire
from wearbuddy.bridge.keys import Keys
from wearbuddy.bridge.link import HostFailed, Link, Reply
from wearbuddy.bridge.sent_log import note_sent
from wearbuddy.capture.frame import to_jpeg
from wearbuddy.errors import InputError
from wearbuddy.memory.reader import StoreReader
from wearbuddy.reasoning.answering import Brief
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.decisions import Pair
from wearbuddy.reasoning.offload import Offload
from wearbuddy.records import clean_text
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import Form
from wearbuddy_models.prompt import WHOLE, Picture

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
_DEADLINE = 100.0  # below the time after which the parent gives a worker up
_BUILD_DEADLINE = 900.0
_JUDGE_PATIENCE = 3  # times an answer's: two calls, and nothing is streamed
_REST_SECONDS = 5.0
_POLL_SECONDS = 0.05
_TEXT, _MERGE, _JUDGEMENT = TypeAdapter(str), TypeAdapter(Merge), TypeAdapter(Judgement)


def open_offload(
    settings: Settings, store: StoreReader, encoder: str, timer: Timer, on_state: Callable[[str], None] = lambda _: None
) -> Offload:
    keys = Keys(settings.home)
    if settings.placement == "device" or not (pairing := keys.pairing()):
        if settings.placement == "host":
            raise InputError("The placement is host, but none is paired. See `wearbuddy pair --help`.")
        return Offload()
    return Forwarding(settings, Link(pairing, keys.own("device"), on_state).open(), store, encoder, timer)


class Forwarding(Offload):
    def __init__(self, settings: Settings, link: Link, store: StoreReader, encoder: str, timer: Timer) -> None:
        self._settings, self._link, self._store, self._encoder, self._timer = settings, link, store, encoder, timer
        self._rest_until = 0.0
        self._building: tuple[int, Reply | None] | None = None  # a clip, and None if the device has taken it over

    @property
    def form(self) -> Form | None:
        return abilities.form if (abilities := self._link.abilities) else None

    @property
    def can_build(self) -> bool:
        """With the placement `host`, clips wait in the store for it."""
        return self._settings.placement == "auto" or (self.form is not None and time.monotonic() >= self._rest_until)

    def rephrase(self, asking: Asking, base: Pair, local: Callable[[], str]) -> str:
        job = wire.RephraseJob(question=asking.question.question, base=base)
        return self._or(local, lambda: self._sentence(self._wait(self._send(job, (), asking), asking.cancel)))

    def answer(self, asking: Asking, brief: Brief, local: Callable[[], None]) -> None:
        def remote() -> None:
            self._wait(self._send(wire.AnswerJob(brief=brief), brief.pictures, asking), asking.cancel, asking.say)
            if not asking.text.strip():
                raise HostFailed("The host's answer was empty.")
            asking.answered_by = "host"

        def afresh() -> None:
            asking.restart()
            local()

        self._or(afresh, remote)

    def judge(self, asking: Asking, query: BankQuery, local: Callable[[], Judgement]) -> Judgement:
        def remote() -> Judgement:
            pictures = self._with_evidence(query.frames, query.subjects)
            reply = self._send(wire.JudgeJob(query=query), pictures, asking)
            judgement = _parsed(_JUDGEMENT, self._wait(reply, asking.cancel, patience=_JUDGE_PATIENCE))
            if judgement.frame not in (None, *query.frames) or not {*judgement.decisive} <= {
                e.id for e in query.entries
            }:
                raise HostFailed("The host's verdict names what it was not sent.")
            asking.answered_by = "host"
            return judgement

        return self._or(local, remote) if self._suits_bank() else local()

    def build(self, subject: Subject, clip: Clip, local: Callable[[], Merge | None]) -> Merge | None:
        """Returns at once while the host works, so that questions neither wait for it nor call it off."""

        def remote() -> Merge | None:
            if not self._building:
                job = wire.BuildJob(subject=subject, clip=clip)
                self._building = (
                    clip.id,
                    self._send(job, self._with_evidence(clip.frames, [subject]), deadline=_BUILD_DEADLINE),
                )
            reply = self._building[1]
            assert reply is not None
            if reply.events.empty():
                time.sleep(_POLL_SECONDS)
                return None
            self._building = None
            return _parsed(_MERGE, self._wait(reply, Cancellation())).model_copy(update={"clip": clip.id})

        def here() -> Merge | None:
            self._building = clip.id, None
            return local()

        if self._building and self._building[0] != clip.id:
            self.forget()
        if self._building == (clip.id, None) or not self._suits_bank():
            return here()
        try:
            return self._or(here, remote)
        except HostFailed:
            return None

    def describe(self, picture: Picture, cancel: Cancellation, local: Callable[[], str]) -> str:
        if not self._settings.host_summaries:
            return local()
        job = wire.DescribeJob(picture=picture)
        return self._or(local, lambda: self._sentence(self._wait(self._send(job, [picture]), cancel)), always=True)

    def forget(self) -> None:
        if self._building and (reply := self._building[1]):
            reply.cancel()
        self._building = None

    def close(self) -> None:
        self._link.close()

    def _or(self, local: Callable[[], _Result], remote: Callable[[], _Result], *, always: bool = False) -> _Result:
        """After a failure the host is left alone for a while, or each step of one question would wait for it."""
        may_fall_back = always or self._settings.placement == "auto"
        if may_fall_back and time.monotonic() < self._rest_until:
            return local()
        try:
            with self._timer.span("bridge"):
                return remote()
        except HostFailed as error:
            if self.form is not None:
                self._rest_until = time.monotonic() + _REST_SECONDS
                log.warning("%s", error)
            if not may_fall_back:
                raise
        return local()

    def _suits_bank(self) -> bool:
        """The scored form compares stored signatures, so it needs our encoder."""
        able = self._link.abilities
        return able is None or (able.vision and (able.form == "prompted" or able.encoder == self._encoder))

    def _with_evidence(self, frames: Sequence[int], subjects: Iterable[Subject]) -> list[Picture]:
        """The scored form has the entries' signatures, and needs none of their pictures."""
        shown = [
            p
            for each in subjects
            for entry in each.active
            for p in entry.evidence[-1].pictures
            if self.form == "prompted"
        ]
        return [*map(Picture, frames), *shown][: wire.MAX_PICTURES]

    def _send(
        self, job: wire.Job, pictures: Iterable[Picture], asking: Asking | None = None, deadline: float = _DEADLINE
    ) -> Reply:
        if self.form is None:
            raise self._link.absence()
        jpegs = {picture: self._jpeg(picture) for picture in pictures}
        times = {p.frame: frame.t for p in jpegs if (frame := self._store.frame(p.frame))}
        listed = [{"frame": p.frame, "t": times.get(p.frame), "box": p.box, "bytes": len(jpegs[p])} for p in jpegs]
        record = {"wall": round(time.time(), 3), "host": self._link.address, "job": job.kind, "pictures": listed}
        note_sent(self._settings.home, record | {"answer": asking.question.id if asking else None})
        return self._link.send(job, jpegs, deadline)

    def _wait(
        self, reply: Reply, cancel: Cancellation, on_text: Callable[[str], None] = lambda _: None, patience: int = 1
    ) -> Any:
        return reply.wait(min(patience * self._settings.host_patience_seconds, _DEADLINE), cancel, on_text)

    def _jpeg(self, picture: Picture) -> bytes:
        """Of a crop, only the crop leaves."""
        return self._store.jpeg(picture.frame) if picture.box == WHOLE else to_jpeg(self._store.image(picture))

    @staticmethod
    def _sentence(value: object) -> str:
        try:
            return clean_text(_parsed(_TEXT, value), "host's reply")
        except InputError as error:
            raise HostFailed(str(error)) from error


def _parsed(kind: TypeAdapter[_Result], value: object) -> _Result:
    try:
        return kind.validate_python(value)
    except ValidationError as error:
        raise HostFailed("The host's result is not what was asked for.") from error
