"""Making a damaged memory whole again. What cannot be used is set aside, until something is next forgotten."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from wearbuddy.errors import StoreError
from wearbuddy.files.private import sync_path
from wearbuddy.records.memories import Checked
from wearbuddy.store import checking
from wearbuddy.store.checking import LostFrame
from wearbuddy.store.database import SHRINKABLE, NewerFormat, require_memory_in
from wearbuddy.store.erasing import finish_erasures
from wearbuddy.store.folder import DATABASE, DATABASE_FILES, SET_ASIDE, locked, temporary_folder, writing_in
from wearbuddy.store.frames import recording_of
from wearbuddy.store.migrations import FORMAT, format_of, migrate
from wearbuddy.store.segment_files import SOURCE_CHARACTERS, SUFFIXES, Header, Segment, SegmentFiles
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.store import adopt_earlier_format, prepare_folder
from wearbuddy.store.sweeping import sweep, unlisted
from wearbuddy.store.tables import Tables

_ABOUT_SET_ASIDE = "What was set aside is deleted when anything is next forgotten. To keep it, move it out of the home."
_SET_ASIDE_ERASED = "An erasure was under way, so what was set aside has been deleted with it."

_MOST_PROBES = 1_000_000
# What a row drew on can at least be told from the row itself, should its provenance be among the losses.
_OWN_SPANS = """
    INSERT OR IGNORE INTO provenance
    SELECT 'notes', id, recording, start_t, end_t FROM notes
    UNION SELECT 'alerts', id, recording, t, t FROM alerts
    UNION SELECT 'whereabouts', id, recording, t, t FROM whereabouts
    UNION SELECT 'stays', id, recording, start_t, end_t FROM stays
    UNION SELECT 'handled', id, recording, t, t FROM handled
    UNION SELECT 'exchanges', id, recording, t, t FROM exchanges
    UNION SELECT 'exchanges', exchanges.id, json_extract(value, '$.frame') >> 32,
                 json_extract(value, '$.t'), json_extract(value, '$.t')
          FROM exchanges, json_each(exchanges.record, '$.answer.evidence')
"""


def repair(folder: Path) -> Checked:
    """Returns what is whole afterwards, the times that were lost, and what was done."""
    if not SegmentFiles(folder).ids():
        require_memory_in(folder)
    with locked(folder), writing_in(folder):
        prepare_folder(folder)
        return _Repair(folder).run()


class _Repair:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = SegmentFiles(folder)
        self._done: list[str] = []
        self._lost: dict[int, LostFrame] = {}

    def run(self) -> Checked:
        if not self._database_is_sound():
            self._replace_database()
        with closing(Tables(self._folder, writable=True)) as tables:
            adopt_earlier_format(tables)
            tables.database.rows("PRAGMA foreign_keys = OFF")  # salvaged rows may lack what they refer to, for now
            sweep(tables)  # so that no frame which was being forgotten is taken in again
            self._take_in_described(tables)
            drop_orphans(tables)
            self._drop_damaged(tables)
            self._take_in_described(tables)  # a damaged frame may have a whole copy in another segment
            self._set_aside_the_rest(tables)
            self._mend_indexes(tables)
            lost = list(checking.as_losses(each for each in self._lost.values() if not tables.frames.get(each.id)))
            for loss in lost:
                tables.recordings.add_gap(StreamSpan(loss.recording, loss.t, loss.end_t), "lost to damage")
            finish_erasures(tables)
            if "_aside" in vars(self):
                self._done.append(_ABOUT_SET_ASIDE if self._aside.exists() else _SET_ASIDE_ERASED)
            frames = tables.database.value("SELECT count(*) FROM frames")
        return Checked(frames=frames, lost=lost, problems=[], repairs=self._done)

    @cached_property
    def _aside(self) -> Path:
        (self._folder / SET_ASIDE).mkdir(mode=0o700, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="repair-", dir=self._folder / SET_ASIDE))

    def _database_is_sound(self) -> bool:
        try:
            with closing(Tables(self._folder)) as tables:
                checking.require_sound_database(tables)
        except NewerFormat:
            raise
        except StoreError:
            return False
        return True

    def _replace_database(self) -> None:
        old = self._folder / DATABASE
        if not old.exists():
            for name in DATABASE_FILES:
                if (self._folder / name).exists():  # a log without its database would be played into the new one
                    (self._folder / name).rename(self._aside / name)
            self._done.append("The database was missing, so the notes, the history and the bank are lost.")
            return
        with temporary_folder(self._folder) as scratch:
            incomplete = salvage(old, scratch / DATABASE)
            for name in DATABASE_FILES:
                if (self._folder / name).exists():
                    shutil.copy(self._folder / name, self._aside)
                    if name != DATABASE:
                        (self._folder / name).unlink()
            (scratch / DATABASE).replace(old)
        partly = f"Rows may be lost from: {', '.join(incomplete)}." if incomplete else "No row was lost."
        self._done.append(f"The database was rebuilt, and the damaged one is in {self._aside}. {partly}")

    def _drop_damaged(self, tables: Tables) -> None:
        for segment in tables.segments.select():
            damaged = checking.damaged_frames(tables, segment)
            if damaged:
                self._lost.update({frame.id: frame for frame in damaged})
                with tables.database.transaction():
                    tables.segments.remove_frames(segment.id, f"id IN ({', '.join(str(each.id) for each in damaged)})")
        sweep(tables)

    def _take_in_described(self, tables: Tables) -> None:
        taken = sum(self._take_in(tables, segment) for segment in sorted(self._files.ids()))
        if taken:
            self._done.append(f"Frames taken in again from the segments' own indexes: {taken}.")

    def _take_in(self, tables: Tables, id_: int) -> int:
        """Enters the frames that a segment's index has and the database lacks, and returns how many."""
        database = tables.database
        header, slots = self._files.index(id_)
        if header is None:
            return 0
        segment = checking.as_described(header, id_, slots)
        listed = {slot.row for slot in tables.segments.slots(id_)}
        with database.transaction():
            if not self._enter_recording(tables, header):
                return 0
            unknown = [slot for slot in slots if slot and slot.row not in listed]
            whole = [slot for slot in unknown if checking.is_readable(self._files, segment, slot)]
            for slot in set(unknown) - set(whole):
                self._lost[slot.id] = LostFrame(slot.id, slot.t, header.started, (id_, slot.row))
            new = [slot for slot in whole if not database.rows("SELECT 1 FROM frames WHERE id = ?", slot.id)]
            if not new and not listed:
                return 0
            self._enter_segment(tables, segment, header.recording)
            for slot in new:
                database.insert("frames", **slot._asdict(), recording=recording_of(slot.id), segment=id_)
            for slot in set(unknown) - set(new):  # or no forgetting could reach what is left of it
                database.insert(
                    "holes", segment=id_, row=slot.row, jpeg_offset=slot.jpeg_offset, jpeg_size=slot.jpeg_size
                )
            tables.segments.settle(id_)
        return len(new)

    def _enter_recording(self, tables: Tables, header: Header) -> bool:
        """False if the database has another recording under that id, so the segment is from another memory."""
        for source in tables.database.column("SELECT source FROM recordings WHERE id = ?", header.recording):
            return bool(source[-SOURCE_CHARACTERS:] == header.source)
        tables.database.insert(
            "recordings", id=header.recording, source=header.source, started=header.started, encoder=header.encoder
        )
        return True

    def _enter_segment(self, tables: Tables, segment: Segment, recording: int) -> None:
        if not tables.segments.select("WHERE id = ?", segment.id):
            tables.segments.register(segment, recording, sealed=True)
        query = "UPDATE segments SET rows = max(rows, ?), jpeg_bytes = max(jpeg_bytes, ?) WHERE id = ?"
        tables.database.rows(query, segment.rows, segment.jpeg_bytes, segment.id)

    def _set_aside_the_rest(self, tables: Tables) -> None:
        """Moves out the files, and the ends of files, that no index explains."""
        strays = unlisted(tables)
        for id_ in strays:
            listed = tables.segments.select("WHERE id = ?", id_)
            paths = [path for suffix in SUFFIXES if (path := self._files.path(id_, suffix)).exists()]
            for path in paths:
                if listed:
                    shutil.copy(path, self._aside)
                else:
                    path.rename(self._aside / path.name)
            for segment in listed:
                self._files.cut_tails(segment)
        if strays:
            self._done.append(
                f"Segments whose frames could not be placed in time: {len(strays)}. They are in {self._aside}."
            )

    def _mend_indexes(self, tables: Tables) -> None:
        for segment in tables.segments.select():
            if checking.lacks_its_index(tables, segment):
                tables.segments.describe("id = ?", segment.id)
                self._done.append(f"The index file of segment {segment.id} was written anew.")


def salvage(damaged: Path, new: Path) -> list[str]:
    """Returns the tables that could not be read to their end."""
    new.touch(0o600)
    with (
        closing(sqlite3.connect(f"{damaged.resolve().as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(new, isolation_level=None)) as target,
    ):
        found = FORMAT
        with suppress(sqlite3.Error):
            source.execute("PRAGMA writable_schema = ON")  # which lets a file that is cut short be read at all
            found = format_of(source) or FORMAT
        target.execute(SHRINKABLE)
        target.execute("PRAGMA secure_delete = ON")
        migrate(target, until=found)
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%words%' ORDER BY name DESC"
        target.execute("BEGIN")
        incomplete = [table for (table,) in target.execute(query).fetchall() if not _copy(source, target, table)]
        target.execute("COMMIT")
        migrate(target)
        target.execute(_OWN_SPANS)
        if {"provenance", "notes"} & set(incomplete):  # forgetting might no longer find what they name
            target.execute("DELETE FROM explanations")
    sync_path(new)
    return sorted(table for table in incomplete if not table.startswith("sqlite_"))


def drop_orphans(tables: Tables) -> None:
    """Removes the rows whose other halves were lost, and turns the checking of references on again."""
    database = tables.database
    references = database.rows(
        """SELECT m.name, k."from", k."table" FROM sqlite_master m, pragma_foreign_key_list(m.name) k
           WHERE m.type = 'table'"""
    )
    with database.transaction():
        while database.rows("PRAGMA foreign_key_check"):
            for table, column, parent in references:
                database.rows(
                    f"DELETE FROM {table} WHERE {column} NOT NULL AND {column} NOT IN (SELECT id FROM {parent})"
                )
    database.rows("PRAGMA foreign_keys = ON")
    with database.transaction():
        for segment in tables.segments.select():
            tables.segments.settle(segment.id)
        clips = set(database.column("SELECT clip FROM bank_pictures"))
        named = {anchor.clip for each in tables.bank.subjects() for entry in each.entries for anchor in entry.evidence}
        empty = (named | set(database.column("SELECT id FROM bank_clips"))) - clips
        if empty:
            tables.bank.remove_clips(empty)


def _copy(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> bool:
    """Copies a table, and says whether that was all of it. Around damage it reads from the end, and then by id."""
    columns = target.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
    key = [name for name, place in sorted(columns, key=lambda column: column[1]) if place] or ["rowid"]
    insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"

    def copy(clause: str) -> bool:
        try:
            target.executemany(insert, _rows(source, f"SELECT * FROM {table} {clause}"))
        except _Unreadable:
            return False
        return True

    if copy(f"ORDER BY {', '.join(key)}"):
        return True
    if key == ["rowid"]:  # without a key, a row that was read twice would be stored twice
        return False
    copy(f"ORDER BY {', '.join(f'{name} DESC' for name in key)}")
    if key == ["id"]:
        copied = {id_ for (id_,) in target.execute(f"SELECT id FROM {table}")}
        last = max(copied, default=0) + 1
        for id_ in range(1, last + 1) if last < _MOST_PROBES else ():
            if id_ not in copied:
                copy(f"WHERE id = {id_}")
    return False


class _Unreadable(Exception):
    pass


def _rows(source: sqlite3.Connection, query: str) -> Iterator[Any]:
    try:
        yield from source.execute(query)
    except sqlite3.Error as error:
        raise _Unreadable from error
