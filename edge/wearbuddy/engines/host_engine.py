"""Runs jobs on a paired host. Whatever goes wrong there is a `HostFailed`."""

import time
from collections.abc import Hashable
from typing import NamedTuple

from wearbuddy.engines import protocol as wire
from wearbuddy.engines.engine import Commission, Consultant, Job, Outcome
from wearbuddy.engines.forms import FORMS, Form
from wearbuddy.engines.link import Link, Pending
from wearbuddy.engines.paired_link import PairedLink
from wearbuddy.engines.sent_log import log_sent
from wearbuddy.errors import HostFailed, InputError, Unfinished
from wearbuddy.settings import Settings
from wearbuddy.sources.frame import jpeg_within, to_jpeg
from wearbuddy.store.tables import Tables
from wearbuddy_models.prompt import WHOLE, Picture

_DEADLINE = 100.0  # below the time after which the parent gives a worker up
_LONG_DEADLINE = 900.0
_POLL_SECONDS = 0.05


class _UnderWay(NamedTuple):
    continues: Hashable
    pending: Pending


class HostEngine:
    def __init__(self, settings: Settings, links: PairedLink, store: Tables) -> None:
        self._settings = settings
        self._links = links
        self._store = store
        self._under_way: _UnderWay | None = None

    @property
    def abilities(self) -> wire.Abilities | None:
        """None while the host is absent."""
        link = self._links.current()
        return link.abilities if link else None

    @property
    def is_paired(self) -> bool:
        return self._links.current() is not None

    @property
    def consultant(self) -> Consultant | None:
        link = self._links.current()
        welcome = link.welcome if link else None
        if welcome is None or welcome.reasons is None:
            return None
        return Consultant(welcome.reasons.capacity, welcome.reasons.thinks, is_a_host=True)

    @property
    def form(self) -> Form:
        abilities = self.abilities
        if abilities is None:
            raise self._link.absence()
        return FORMS[abilities.form]

    @property
    def takes_bank_work(self) -> bool:
        return self.abilities is not None

    def run(self, job: Job[Outcome], commission: Commission) -> Outcome:
        deadline = min(_DEADLINE, commission.due - time.monotonic())
        if deadline <= 0:
            raise HostFailed("The host has taken too long over this question.")
        pending = self._send(job, commission, deadline) if job.continues is None else self._poll(job, commission)
        patience = min(job.patience * self._settings.host_patience_seconds, _DEADLINE)
        value = pending.wait(patience, commission.cancel, commission.utterance.say if job.streams else lambda _: None)
        try:
            outcome = job.accept(value)
        except (ValueError, InputError) as error:
            raise HostFailed("The host's result is not what was asked for.") from error
        if job.owes_words(outcome) and not commission.utterance.text.strip():
            raise HostFailed("The host's answer was empty.")
        if job.answers:
            commission.utterance.by = "host"
        return outcome

    def reset(self) -> None:
        if self._under_way:
            self._under_way.pending.cancel()
        self._under_way = None

    def close(self) -> None:
        self._links.close()

    @property
    def _link(self) -> Link:
        link = self._links.current()
        if link is None:
            raise HostFailed("No host is paired. See `wearbuddy pair --help`.")
        return link

    def _poll(self, job: Job[Outcome], commission: Commission) -> Pending:
        """Raises `Unfinished` while the host works on a long job, so that questions neither wait nor call it off."""
        if self._under_way is None or self._under_way.continues != job.continues:
            self.reset()
            self._under_way = _UnderWay(job.continues, self._send(job, commission, _LONG_DEADLINE))
        pending = self._under_way.pending
        if pending.events.empty():
            time.sleep(_POLL_SECONDS)
            raise Unfinished
        self._under_way = None
        return pending

    def _send(self, job: Job[Outcome], commission: Commission, deadline: float) -> Pending:
        link = self._link
        form = self.form
        consultant = self.consultant
        job = job.fitted_to(form).as_sent()
        jpegs = {
            picture: jpeg_to_send(self._store, picture, consultant)
            for picture in list(job.pictures(form))[: wire.MAX_PICTURES]
        }
        times = {frame.id: frame.t for frame in self._store.frames.kept(picture.frame for picture in jpegs)}
        pictures = [
            {"frame": picture.frame, "t": times.get(picture.frame), "box": picture.box, "bytes": len(jpeg)}
            for picture, jpeg in jpegs.items()
        ]
        record = {
            "wall": round(time.time(), 3),
            "host": link.address,
            "job": job.kind,
            "pictures": pictures,
            "answer": commission.question,
            "entries": job.entries,
            **job.logged,
        }
        log_sent(self._settings.home, record)
        return link.send(job, jpegs, deadline)


def jpeg_to_send(store: Tables, picture: Picture, consultant: Consultant | None) -> bytes:
    """Of a crop, only the crop leaves. No more pixels leave than the model will see."""
    jpeg = store.jpeg(picture.frame) if picture.box == WHOLE else to_jpeg(store.image(picture))
    return jpeg_within(jpeg, consultant.capacity.picture_pixels if consultant else None)
