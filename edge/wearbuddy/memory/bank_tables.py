"""The bank in the store. A clip waits there until its merge is applied, once and in one transaction."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from wearbuddy.bank.entries import MAX_DESCRIPTOR, Clip, Entry, Event, Footage, Kind, Merge, Subject
from wearbuddy.errors import InputError, NotFound
from wearbuddy.records import clean_text

_TABLES = ("bank_subjects", "bank_clips", "bank_pictures", "bank_entries")
Query = Callable[..., list[Any]]


class BankReader:
    def __init__(self, query: Query) -> None:
        self._all = query

    def names(self) -> dict[str, Kind]:
        return dict(self._all("SELECT name, kind FROM bank_subjects ORDER BY id"))

    def subjects(self) -> list[Subject]:
        return [*map(self.subject, self.names())]

    def subject(self, name: str) -> Subject:
        if not (found := self._all("SELECT id, name, kind FROM bank_subjects WHERE key = ?", name.casefold())):
            raise NotFound(f"The bank has nothing named {name!r}. `wearbuddy bank list` shows what it has.")
        id_, name, kind = found[0]
        rows = self._all(
            "SELECT id, seconds, recording NOTNULL, merged, cues, dropped FROM bank_clips WHERE subject = ? ORDER BY 1",
            id_,
        )
        clips = [
            Clip(
                id=clip,
                frames=self._frames(clip),
                seconds=seconds,
                live=live,
                merged=merged,
                cues=cues,
                dropped=dropped,
            )
            for clip, seconds, live, merged, cues, dropped in rows
        ]
        return Subject(name=name, kind=kind, entries=tuple(self._entries("subject = ?", id_)), clips=tuple(clips))

    def waiting(self) -> Subject | None:
        """The subject of the clip that has waited longest."""
        query = "SELECT name FROM bank_clips c JOIN bank_subjects s ON s.id = subject WHERE NOT merged ORDER BY c.id"
        return next((self.subject(name) for (name,) in self._all(f"{query} LIMIT 1")), None)

    def jpeg(self, frame: int) -> bytes:
        for (jpeg,) in self._all("SELECT jpeg FROM bank_pictures WHERE id = ?", -frame):
            return bytes(jpeg)
        raise NotFound(f"The bank has no picture {frame}.")

    def dump(self) -> dict[str, list[Any]]:
        return {table: self._all(f"SELECT * FROM {table}") for table in _TABLES}

    def _frames(self, clip: int) -> tuple[int, ...]:
        return tuple(-id_ for (id_,) in self._all("SELECT id FROM bank_pictures WHERE clip = ? ORDER BY id", clip))

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        rows = self._all(f"SELECT id, record FROM bank_entries WHERE {condition} ORDER BY id", *values)
        return [Entry.model_validate_json(record).model_copy(update={"id": f"e{id_}"}) for id_, record in rows]


class BankWriter(BankReader):
    def __init__(self, query: Query, transaction: Callable[[], AbstractContextManager[None]]) -> None:
        super().__init__(query)
        self._transaction = transaction

    def teach(self, name: str, kind: Kind, clips: Sequence[Footage]) -> Subject:
        """A clip that the subject has already changes nothing."""
        with self._transaction():
            key = name.casefold()
            self._all("INSERT OR IGNORE INTO bank_subjects (key, name, kind) VALUES (?, ?, ?)", key, name, kind)
            ((subject, known),) = self._all("SELECT id, kind FROM bank_subjects WHERE key = ?", key)
            if known != kind:
                raise InputError(f"{name!r} is in the bank with the kind {known}. Use that kind, or another name.")
            for jpegs, seconds, source in clips:
                for (clip,) in self._all(
                    """INSERT OR IGNORE INTO bank_clips (subject, digest, seconds, recording, start_t, end_t)
                       VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
                    *(subject, hashlib.sha256(b"".join(jpegs)).hexdigest(), seconds, *(source or [None] * 3)),
                ):
                    for jpeg in jpegs:
                        self._all("INSERT INTO bank_pictures (clip, jpeg) VALUES (?, ?)", clip, jpeg)
        return self.subject(name)

    def merge(self, merge: Merge) -> None:
        """Does nothing if the clip is merged already, or was forgotten. An invalid operation is dropped and counted."""
        with self._transaction():
            for (subject,) in self._all("SELECT subject FROM bank_clips WHERE id = ? AND NOT merged", merge.clip):
                frames, dropped = set(self._frames(merge.clip)), merge.dropped
                for name, id_, anchor in ((each.name, each.entry, each.anchor) for each in merge.operations):
                    entry = next(iter(self._entries("subject = ? AND 'e' || id = ?", subject, id_)), None)
                    anchored = anchor is not None and anchor.clip == merge.clip and frames >= set(anchor.frames)
                    if name == "ADD" and anchor and anchored:
                        added = Event(name=name, clip=merge.clip, descriptor=anchor.descriptor)
                        entry = Entry(
                            id="", type=anchor.type, descriptor=anchor.descriptor, evidence=(anchor,), history=(added,)
                        )
                        self._all(
                            "INSERT INTO bank_entries (subject, record) VALUES (?, ?)", subject, entry.model_dump_json()
                        )
                    elif entry and entry.active and (anchored or name == "RETRACT"):
                        self._save(entry.after(name, merge.clip, anchor))
                    else:
                        dropped += 1
                self._all(
                    "UPDATE bank_clips SET merged = 1, cues = ?, dropped = ? WHERE id = ?",
                    merge.cues,
                    dropped,
                    merge.clip,
                )

    def edit(self, id_: str, descriptor: str) -> Entry:
        if len(descriptor := clean_text(descriptor, "descriptor")) > MAX_DESCRIPTOR:
            raise InputError(f"The descriptor has {len(descriptor)} characters. The limit is {MAX_DESCRIPTOR}.")
        with self._transaction():
            return self._save(self._entry(id_).after("REVISE", None, descriptor=descriptor))

    def retract(self, id_: str) -> Entry:
        with self._transaction():
            entry = self._entry(id_)
            return self._save(entry.after("RETRACT", None)) if entry.active else entry

    def rename(self, name: str, new: str) -> None:
        with self._transaction():
            self._all("UPDATE bank_subjects SET key = ?, name = ? WHERE key = ?", new.casefold(), new, name.casefold())

    def load(self, dump: dict[str, list[Any]]) -> None:
        with self._transaction():
            for table in _TABLES:
                for row in dump[table]:
                    self._all(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def remove_clips(self, clips: set[int]) -> None:
        """Inside the eraser's transaction."""
        for entry in self._entries("1"):
            if kept := entry.without(clips):
                self._save(kept)
            else:
                self._all("DELETE FROM bank_entries WHERE id = ?", entry.id[1:])
        for clip in clips:
            self._all("DELETE FROM bank_clips WHERE id = ?", clip)
        self._all("DELETE FROM bank_subjects WHERE id NOT IN (SELECT subject FROM bank_clips)")

    def _entry(self, id_: str) -> Entry:
        for entry in self._entries("'e' || id = ?", id_):
            return entry
        raise NotFound(f"The bank has no entry {id_!r}. `wearbuddy bank show NAME` lists them.")

    def _save(self, entry: Entry) -> Entry:
        self._all("UPDATE bank_entries SET record = ? WHERE id = ?", entry.model_dump_json(), entry.id[1:])
        return entry
