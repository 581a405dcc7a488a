"""The bank in the store. A clip waits there until its merge is applied, once and in one transaction."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from wearbuddy.errors import InputError, NotFound
from wearbuddy.records.record import clean_text
from wearbuddy.records.subjects import (
    MAX_DESCRIPTOR,
    Anchor,
    Change,
    Clip,
    Entry,
    Merge,
    Operation,
    Subject,
    SubjectKind,
    bank_name,
)
from wearbuddy.store.database import Database
from wearbuddy.store.provenance import Provenance
from wearbuddy.store.spans import StreamSpan
from wearbuddy_models.prompt import WHOLE

_APART = 1e-6  # so that phases which had one position keep their new order
_TABLES = ("bank_subjects", "bank_clips", "bank_pictures", "bank_entries")


class Footage(NamedTuple):
    """A clip on its way in. `cut_from` is the part of the stream that it shows, unless it is from a file."""

    jpegs: tuple[bytes, ...]
    seconds: float = 0.0
    cut_from: StreamSpan | None = None


class Grown(NamedTuple):
    """A view from the stream, with its `anchor` as yet in the frame. It confirms an `entry`, or else adds one."""

    subject: str
    footage: Footage
    anchor: Anchor
    entry: str | None


class BankRows:
    def __init__(self, database: Database, provenance: Provenance) -> None:
        self._database = database
        self._provenance = provenance

    def names(self) -> dict[str, SubjectKind]:
        return dict(self._database.rows("SELECT name, kind FROM bank_subjects ORDER BY id"))

    def subjects(self) -> list[Subject]:
        return [self._subject(row) for row in self._database.column("SELECT id FROM bank_subjects ORDER BY id")]

    def subject(self, name: str) -> Subject:
        return self._subject(self.row_of(name))

    def knows(self, name: str) -> bool:
        return self._row_named(name) is not None

    def row_of(self, name: str) -> int:
        row = self._row_named(name)
        if row is None:
            raise NotFound(f"The bank has nothing named {bank_name(name)!r}. `wearbuddy bank list` shows what it has.")
        return row

    def waiting(self) -> list[tuple[str, int]]:
        """The clips that are not merged yet, oldest first, each after the name of its subject."""
        return self._database.rows(
            "SELECT name, c.id FROM bank_clips c JOIN bank_subjects s ON s.id = subject WHERE NOT merged ORDER BY c.id"
        )

    def jpeg(self, frame: int) -> bytes:
        jpeg = self._database.value("SELECT jpeg FROM bank_pictures WHERE id = ?", -frame)
        if jpeg is None:
            raise NotFound(f"The bank has no picture {frame}.")
        return bytes(jpeg)

    def drew_on(self, subjects: Sequence[Subject]) -> frozenset[StreamSpan]:
        """The parts of the stream that `subjects` were taught from."""
        clips = [clip.id for subject in subjects for clip in subject.clips]
        return frozenset(span for clip in clips for span in self._provenance.of("bank_clips", clip))

    def teach(self, name: str, kind: SubjectKind, clips: Sequence[Footage]) -> Subject:
        """Adds clips to a subject, which is made if it is new. A clip that it has already changes nothing."""
        with self._database.transaction():
            row = self._row_named(name)
            name = bank_name(name)
            if row is None:
                row = self._database.insert("bank_subjects", key=name.casefold(), name=name, kind=kind)
            known = self._database.value("SELECT kind FROM bank_subjects WHERE id = ?", row)
            if known != kind:
                raise InputError(f"{name!r} is in the bank with the kind {known}. Use that kind, or another name.")
            for footage in clips:
                self._add_clip(row, footage)
            return self._subject(row)

    def add_studied(self, subject: Subject, footage: Sequence[Footage]) -> None:
        """Adds a new subject from another memory, with its entries. `footage` has the pictures of each of its clips."""
        with self._database.transaction():
            taught = self.teach(subject.name, subject.kind, footage)
            pairs = list(zip(subject.clips, taught.clips, strict=True))
            clips = {theirs.id: ours.id for theirs, ours in pairs}
            frames = dict(pair for theirs, ours in pairs for pair in zip(theirs.frames, ours.frames, strict=True))
            for theirs, ours in pairs:
                query = "UPDATE bank_clips SET merged = ?, cues = ?, dropped = ?, grown = ? WHERE id = ?"
                self._database.rows(query, theirs.merged, theirs.cues, theirs.dropped, theirs.grown, ours.id)
            for entry in subject.entries:
                record = entry.renumbered(clips, frames).model_dump_json()
                self._database.insert("bank_entries", subject=self.row_of(taught.name), record=record)

    def merge(self, merge: Merge) -> str | None:
        """Applies what was learnt from a clip, and returns its subject's name. None if it is merged or forgotten."""
        with self._database.transaction():
            subject = self._database.value("SELECT subject FROM bank_clips WHERE id = ? AND NOT merged", merge.clip)
            if subject is None:
                return None
            dropped = merge.dropped
            for operation in merge.operations:
                if not self._apply(operation, subject, merge.clip):
                    dropped += 1
            query = "UPDATE bank_clips SET merged = 1, cues = ?, dropped = ? WHERE id = ?"
            self._database.rows(query, merge.cues, dropped, merge.clip)
            return self._subject(subject).name

    def grow(self, grown: Grown) -> None:
        """Adds a view from the stream, unless its subject has gone or has that view."""
        with self._database.transaction():
            row = self._row_named(grown.subject)
            clip = self._add_clip(row, grown.footage) if row else None
            if row is None or clip is None:
                return
            anchor = grown.anchor.model_copy(update={"clip": clip, "frames": self._frames(clip), "box": WHOLE})
            self._apply(
                Operation(name="CONFIRM" if grown.entry else "ADD", entry=grown.entry, anchor=anchor), row, clip
            )
            self._database.rows("UPDATE bank_clips SET grown = 1, merged = 1, cues = 1 WHERE id = ?", clip)

    def grown_clips(self) -> set[int]:
        return set(self._database.column("SELECT id FROM bank_clips WHERE grown"))

    def move(self, entry: str, step: int) -> Subject:
        """Makes a phase the `step` of its routine that has that number, counted from 1."""
        with self._database.transaction():
            moved = self._entry(entry)
            routine = self._owner_of(entry)
            phases = routine.active
            if routine.kind != "routine" or moved not in phases:
                raise InputError(f"Only a routine's steps have an order, and {entry} is none.")
            if not 1 <= step <= len(phases):
                raise InputError(f"That routine's steps are 1 to {len(phases)}.")
            positions = [phase.position for phase in phases]
            phases.remove(moved)
            phases.insert(step - 1, moved)
            for place, phase in enumerate(phases):
                self._save(phase.model_copy(update={"moved_to": positions[place] + place * _APART}))
            return self._owner_of(entry)

    def edit(self, entry: str, descriptor: str) -> Subject:
        descriptor = clean_text(descriptor, "descriptor")
        if len(descriptor) > MAX_DESCRIPTOR:
            raise InputError(f"The descriptor has {len(descriptor)} characters. The limit is {MAX_DESCRIPTOR}.")
        with self._database.transaction():
            self._save(self._entry(entry).after("REVISE", None, descriptor=descriptor))
            return self._owner_of(entry)

    def retract(self, entry: str) -> Subject:
        with self._database.transaction():
            found = self._entry(entry)
            if found.active:
                self._save(found.after("RETRACT", None))
            return self._owner_of(entry)

    def restore(self, entry: str) -> Subject:
        """Undoes a retraction. The history has it as the wearer's own confirmation."""
        with self._database.transaction():
            found = self._entry(entry)
            if not found.active:
                self._save(found.after("CONFIRM", None).model_copy(update={"active": True}))
            return self._owner_of(entry)

    def copy_from(self, other: "BankRows") -> None:
        """Fills an empty bank with another memory's. Its clips then belong to no time here."""
        with self._database.transaction(), other._database.transaction():
            for table in _TABLES:
                for row in other._database.rows(f"SELECT * FROM {table}"):
                    self._database.rows(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)

    def remove_clips(self, clips: set[int]) -> None:
        """Takes out clips, every word that came from them, and subjects that are left with no lesson."""
        with self._database.transaction():
            for entry in self._entries("1"):
                kept = entry.without(clips)
                if kept:
                    self._save(kept)
                else:
                    self._database.rows("DELETE FROM bank_entries WHERE id = ?", entry.id[1:])
            for clip in clips:
                self._database.rows("DELETE FROM bank_clips WHERE id = ?", clip)
            self._database.rows(
                "DELETE FROM bank_subjects WHERE id NOT IN (SELECT subject FROM bank_clips WHERE NOT grown)"
            )

    def _row_named(self, name: str) -> int | None:
        """A stored name may itself start with "my", so the name as it is written is tried first."""
        keys = dict(self._database.rows("SELECT key, id FROM bank_subjects ORDER BY id DESC"))
        wanted = bank_name(name).casefold()
        by_bank_name = {bank_name(key): row for key, row in keys.items()}
        row: int | None = keys.get(name.casefold()) or keys.get(wanted) or by_bank_name.get(wanted)
        return row

    def _subject(self, row: int) -> Subject:
        with self._database.transaction():
            found = self._database.rows("SELECT name, kind FROM bank_subjects WHERE id = ?", row)
            if not found:
                raise NotFound("That subject has just been deleted.")
            ((name, kind),) = found
            return Subject(name=name, kind=kind, entries=self._entries("subject = ?", row), clips=self._clips(row))

    def _owner_of(self, entry: str) -> Subject:
        return self._subject(self._database.value("SELECT subject FROM bank_entries WHERE 'e' || id = ?", entry))

    def _clips(self, subject: int) -> tuple[Clip, ...]:
        columns = ("id", "seconds", "live", "merged", "cues", "dropped", "grown")
        rows = self._database.rows(
            f"SELECT {', '.join(columns)} FROM bank_clips WHERE subject = ? ORDER BY id", subject
        )
        return tuple(Clip(**dict(zip(columns, row, strict=True)), frames=self._frames(row[0])) for row in rows)

    def _frames(self, clip: int) -> tuple[int, ...]:
        return tuple(self._database.column("SELECT -id FROM bank_pictures WHERE clip = ? ORDER BY id", clip))

    def _add_clip(self, subject: int, footage: Footage) -> int | None:
        digest = hashlib.sha256(b"".join(footage.jpegs)).hexdigest()
        if self._database.rows("SELECT 1 FROM bank_clips WHERE subject = ? AND digest = ?", subject, digest):
            return None
        live = footage.cut_from is not None
        clip = self._database.insert("bank_clips", subject=subject, digest=digest, seconds=footage.seconds, live=live)
        for jpeg in footage.jpegs:
            self._database.insert("bank_pictures", clip=clip, jpeg=jpeg)
        if footage.cut_from:
            self._provenance.add("bank_clips", clip, [footage.cut_from])
        return clip

    def _apply(self, operation: Operation, subject: int, clip: int) -> bool:
        """False if the operation is invalid: it names an entry or a picture that this subject and clip lack."""
        anchor = operation.anchor
        anchored = anchor is not None and anchor.clip == clip and set(anchor.frames) <= set(self._frames(clip))
        if operation.name == "ADD" and anchor and anchored:
            added = Change(name="ADD", clip=clip, descriptor=anchor.descriptor)
            entry = Entry(id="", type=anchor.type, descriptor=anchor.descriptor, evidence=(anchor,), history=(added,))
            self._database.insert("bank_entries", subject=subject, record=entry.model_dump_json())
            return True
        for entry in self._entries("subject = ? AND 'e' || id = ?", subject, operation.entry):
            if entry.active and (anchored or operation.name == "RETRACT"):
                self._save(entry.after(operation.name, clip, anchor))
                return True
        return False

    def _entry(self, id_: str) -> Entry:
        for entry in self._entries("'e' || id = ?", id_):
            return entry
        raise NotFound(f"The bank has no entry {id_!r}. `wearbuddy bank show NAME` lists them.")

    def _entries(self, condition: str, *values: object) -> tuple[Entry, ...]:
        rows = self._database.rows(f"SELECT id, record FROM bank_entries WHERE {condition} ORDER BY id", *values)
        return tuple(Entry.model_validate_json(record).model_copy(update={"id": f"e{id_}"}) for id_, record in rows)

    def _save(self, entry: Entry) -> None:
        self._database.rows("UPDATE bank_entries SET record = ? WHERE id = ?", entry.model_dump_json(), entry.id[1:])
