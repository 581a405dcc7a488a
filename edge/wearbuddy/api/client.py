"""A running service as a `Companion`."""

import base64
import io
import json
import logging
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
from PIL import Image

from wearbuddy.api.connection import Connection, error_named
from wearbuddy.errors import InputError, NotFound, Unavailable
from wearbuddy.live import access
from wearbuddy.records.answers import Answer, Evidence, Feedback, NoteSource, PastAnswer, QuestionId
from wearbuddy.records.explanations import Explanation
from wearbuddy.records.memories import LARGEST_ID, Erasure, Forgotten, Found, Imported, Note, SensorNote, Stretch
from wearbuddy.records.record import clean_text
from wearbuddy.records.status import Event, Heard, Status
from wearbuddy.records.subjects import Subject, SubjectKind
from wearbuddy.records.watches import Alert, NewWatch, Watch, WatchChange
from wearbuddy.runtime.companion import Asker, Contents, Erasable, Moment
from wearbuddy.runtime.event_log import EventStream
from wearbuddy.sources.sound import Sound, to_wav
from wearbuddy.store.bank_rows import Footage
from wearbuddy.telemetry.timing import Trace

log = logging.getLogger(__name__)

_STUDY_SECONDS = 300  # that `teach` waits for the service
_POLL_SECONDS = 0.3

_STRETCHES_AT_ONCE = 10_000  # the service sorts all of a period for each page
_DIGESTS_AT_ONCE = 500  # which fit in a request's body


class Client:
    """The `Companion` protocol describes the calls that have no docstring here."""

    def __init__(self, connection: Connection) -> None:
        self.http = connection
        self._streams: set[EventStream] = set()

    @classmethod
    def local(cls, home: Path) -> "Client":
        """The service that runs on `home`."""
        return cls(Connection.local(home))

    @classmethod
    def find(cls, home: Path) -> "Client | None":
        return cls.local(home) if access.service_url(home) else None

    def close(self) -> None:
        for stream in list(self._streams):
            stream.close()
        self.http.close()

    def observe(self, image: Image.Image, t: float | None, gaze: tuple[float, float] | None) -> None:
        if t is not None:
            raise InputError("A running service dates each picture by its own clock. Leave `t` out.")
        x, y = gaze or (None, None)
        self.http.send("POST", "/frames", {"keep": True, "x": x, "y": y}, content=_lossless(image))

    def add_note(self, note: SensorNote) -> Note:
        return Note.model_validate(self.http.post("/notes", note.model_dump()))

    def known_imports(self, digests: Sequence[str]) -> list[str]:
        batches = (digests[start : start + _DIGESTS_AT_ONCE] for start in range(0, len(digests), _DIGESTS_AT_ONCE))
        return [digest for batch in batches for digest in self.http.post("/imports/known", {"digests": list(batch)})]

    def begin_import(self, source: str, digest: str, seconds: float, started: float | None) -> Imported:
        body = {"source": source, "digest": digest, "seconds": seconds, "started": started}
        return Imported.model_validate(self.http.post("/imports", body))

    def import_sound(self, recording: int, sound: Sound, *, is_last: bool) -> None:
        query = {"recording": recording, "t": sound.t, "last": is_last}
        self.http.send("POST", "/imports/sound", query, content=to_wav(sound.samples))

    def import_frame(self, recording: int, t: float, image: Image.Image) -> None:
        self.http.send("POST", "/imports/frames", {"recording": recording, "t": t}, content=_lossless(image))

    def finish_import(self, recording: int) -> Imported:
        return Imported.model_validate(self.http.send("POST", "/imports/finish", {"recording": recording}))

    def ask(self, question: str, choices: Sequence[str] = (), asker: Asker | None = None) -> Answer:
        asker = asker or Asker()
        if asker.name:
            self.http.go_by(asker.name)
        body = {"question": question, "choices": list(choices), "stream": True}
        body |= {"read_only": asker.read_only, "audience": asker.audience, "zone": asker.zone}
        with self.http.open("POST", "/ask", json=body) as response, asker.cancel.calling(lambda: _cut(response)):
            asker.on_accept()
            for line in map(json.loads, _lines(response)):
                if "answer" in line:
                    return Answer.model_validate(line["answer"])
                if "detail" in line:
                    raise error_named(line.get("error"), line["detail"])
                if "restarted" in line:
                    asker.on_restart()
                else:
                    asker.on_text(line["text"])
        raise Unavailable("The service stopped before it had answered.")

    def feedback(self, question: QuestionId | None, feedback: Feedback) -> PastAnswer:
        return PastAnswer.model_validate(self.http.post("/feedback", {"id": question, **feedback.model_dump()}))

    def history(self, limit: int | None = None) -> list[PastAnswer]:
        return [PastAnswer.model_validate(each) for each in self.http.get("/history", {"limit": limit or LARGEST_ID})]

    def explain(self, question: QuestionId | None) -> Explanation:
        return Explanation.model_validate(self.http.get("/explain", {"id": question}))

    def jpeg(self, frame: int) -> bytes:
        with self.http.open("GET", f"/frames/{frame}") as response:
            return response.read()

    def jpeg_to_share(self, frame: int) -> bytes:
        with self.http.open("GET", f"/frames/{frame}", {"to_share": True}) as response:
            return response.read()

    def search(self, text: str, start: Moment, end: Moment, limit: int) -> list[Found]:
        found = self.http.get("/search", {"q": clean_text(text, "search"), "from": start, "to": end, "limit": limit})
        return [Found.model_validate(each) for each in found]

    def timeline(self, start: Moment, end: Moment) -> list[Stretch]:
        stretches: list[Stretch] = []
        query: dict[str, Any] = {"from": start, "to": end, "limit": _STRETCHES_AT_ONCE}
        while True:
            with self.http.open("GET", "/timeline", query) as response:
                stretches[:0] = map(Stretch.model_validate, json.loads(response.read()))
                if "next" not in response.links:
                    return stretches
            query["before"] = stretches[0].start

    def notes(self, start: Moment, end: Moment, source: NoteSource | None) -> list[Note]:
        notes = self.http.get("/notes", {"from": start, "to": end, "source": source})
        return [Note.model_validate(each) for each in notes]

    def preview(self, target: Erasable) -> Erasure:
        span = {"from": target.start, "to": target.end, "all": target.everything}
        body = span | {"note": target.note, "subject": target.subject}
        return Erasure.model_validate(self.http.post("/forget/preview", body))

    def forget(self, start: Moment, end: Moment, *, everything: bool) -> Forgotten:
        return Forgotten.model_validate(self.http.post("/forget", {"from": start, "to": end, "all": everything}))

    def forget_note(self, note: int) -> Forgotten:
        return Forgotten.model_validate(self.http.post(f"/notes/{note:d}/forget"))

    def teach(self, name: str, kind: SubjectKind, clips: Sequence[Footage], seconds: float | None = None) -> Subject:
        """Waits for a few minutes while the service studies the clips. After that, some may still be `pending`."""
        body = {"name": name, "kind": kind, "clips": [_encoded(clip) for clip in clips], "seconds": seconds}
        subject = Subject.model_validate(self.http.post("/bank", body))
        log.info("Stored. The service studies it between questions, even if this program stops.")
        deadline = time.monotonic() + _STUDY_SECONDS
        while subject.pending and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            subject = self.subject(subject.name)
        return subject

    def subjects(self) -> list[Subject]:
        return [Subject.model_validate(each) for each in self.http.get("/bank")]

    def subject(self, name: str) -> Subject:
        return Subject.model_validate(self.http.get("/bank/subject", {"name": name}))

    def edit_entry(self, entry: str, descriptor: str) -> None:
        self.http.send("PATCH", _path_of_entry(entry), json={"descriptor": descriptor})

    def retract_entry(self, entry: str) -> None:
        self.http.post(f"{_path_of_entry(entry)}/retract")

    def restore_entry(self, entry: str) -> None:
        self.http.post(f"{_path_of_entry(entry)}/restore")

    def move_entry(self, entry: str, step: int) -> None:
        self.http.post(f"{_path_of_entry(entry)}/move", {"step": step})

    def delete_subject(self, name: str) -> None:
        self.http.send("DELETE", "/bank/subject", {"name": name})

    def add_watch(self, wanted: NewWatch) -> Watch:
        return Watch.model_validate(self.http.post("/watches", wanted.model_dump(mode="json")))

    def watches(self) -> list[Watch]:
        return [Watch.model_validate(each) for each in self.http.get("/watches")]

    def change_watch(self, watch: int, change: WatchChange) -> Watch | None:
        changed = self.http.send("PATCH", f"/watches/{watch:d}", json=change.model_dump())
        return None if changed is None else Watch.model_validate(changed)

    def remove_watch(self, watch: int) -> None:
        self.http.send("DELETE", f"/watches/{watch:d}")

    def alerts(self, limit: int | None = None) -> list[Alert]:
        return [Alert.model_validate(each) for each in self.http.get("/alerts", {"limit": limit or LARGEST_ID})]

    def export(self, contents: Contents) -> Iterator[bytes]:
        with self.http.open("GET", "/bank/export" if contents == "bank" else "/export") as response:
            yield from response.iter_bytes()

    def events(self, after: int | None, timeout: float | None) -> EventStream:
        request = ExitStack()
        # It is opened now, not at the first `next`, so that nothing that happens after this call is missed.
        response = request.enter_context(self.http.open("GET", "/events", {"after": after, "timeout": timeout}))
        ended = threading.Event()

        def read() -> Iterator[Event]:
            try:
                with request:
                    for line in _lines(response):
                        if line.startswith("data:") and not ended.is_set():
                            yield Event.model_validate_json(line.removeprefix("data:"))
            except Unavailable:
                if not ended.is_set():
                    raise
            finally:
                self._streams.discard(stream)

        def end() -> None:
            ended.set()
            _cut(response)

        stream = EventStream(read(), end)
        self._streams.add(stream)
        return stream

    # What only a service can do

    def status(self) -> Status:
        return Status.model_validate(self.http.get("/status"))

    def trace(self) -> Trace:
        return Trace.model_validate(self.http.get("/trace"))

    def set_paused(self, paused: bool) -> Status:
        return Status.model_validate(self.http.post("/pause" if paused else "/resume"))

    def prepare(self) -> Evidence:
        return Evidence.model_validate(self.http.post("/prepare"))

    def expect(self, words: str) -> None:
        self.http.post("/expect", {"words": words})

    def transcribe(self, sound: bytes, *, is_partial: bool = False) -> str:
        return str(self.http.send("POST", "/transcribe", {"partial": is_partial}, content=sound)["text"])

    def listen(self, sound: bytes, *, is_last: bool) -> Heard:
        return Heard.model_validate(self.http.send("POST", "/sound", {"last": is_last}, content=sound))


def _lossless(image: Image.Image) -> bytes:
    """A picture as PNG, so that the service indexes the same pixels as this process would."""
    picture = io.BytesIO()
    image.save(picture, "PNG", compress_level=1)
    return picture.getvalue()


def _encoded(clip: Footage) -> dict[str, Any]:
    return {"pictures": [base64.b64encode(jpeg).decode() for jpeg in clip.jpegs], "seconds": clip.seconds}


def _path_of_entry(entry: str) -> str:
    if not (entry.isascii() and entry.isalnum()):  # it could not be an id, and might read as another route
        raise NotFound(f"The bank has no entry {entry!r}. `wearbuddy bank show NAME` lists them.")
    return f"/bank/entries/{quote(entry)}"


def _lines(response: httpx.Response) -> Iterator[str]:
    """Splits at line feeds alone. httpx would also split at the Unicode separators that JSON leaves in its text."""
    rest = ""
    for text in response.iter_text():
        *complete, rest = (rest + text).split("\n")
        yield from complete


def _cut(response: httpx.Response) -> None:
    """Ends a reply from any thread, even while another waits to read it."""
    with suppress(OSError):
        response.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
