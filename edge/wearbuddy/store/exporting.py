"""Each kind of row as JPEGs and JSON Lines, which need no wearbuddy to read. Rows are read a page at a time."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator

from wearbuddy.errors import Damaged, NotFound
from wearbuddy.files.archive import Member
from wearbuddy.records.memories import Note
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

log = logging.getLogger(__name__)

_PAGE = 1000


def export_frames(tables: Tables) -> Iterator[Member]:
    damaged = 0
    with tempfile.TemporaryFile() as listing:
        for frame in tables.frames.all():
            try:
                jpeg = tables.jpeg(frame.id)
            except Damaged:
                damaged += 1
                continue
            except NotFound:  # the service thinned or forgot it meanwhile
                continue
            name = f"frames/{frame.id}.jpg"
            yield Member(name, jpeg)
            listing.write(_line(frame._asdict() | {"recording": frame.recording, "file": name}))
        listing.seek(0)
        yield Member("frames.jsonl", listing, compress=True)
    if damaged:
        log.warning("Damaged frames that were left out: %d. `wearbuddy memory check` gives their times.", damaged)


def export_recordings(tables: Tables) -> Iterator[Member]:
    starts = tables.recordings.starts()
    yield _lines("recordings.jsonl", ({"id": recording, "started": wall} for recording, wall in starts.items()))


def export_gaps(tables: Tables) -> Iterator[Member]:
    yield _lines("gaps.jsonl", (gap.model_dump(exclude_none=True) for gap in tables.recordings.gaps(Span())))


def export_notes(tables: Tables) -> Iterator[Member]:
    yield _lines("notes.jsonl", (note.model_dump() for note in _notes(tables)))


def export_history(tables: Tables) -> Iterator[Member]:
    def answers() -> Iterator[object]:
        after = 0
        while page := tables.history.after(after, _PAGE):
            yield from (exchange.record().model_dump(mode="json") for exchange in page)
            after = page[-1].row

    yield _lines("history.jsonl", answers())


def export_explanations(tables: Tables) -> Iterator[Member]:
    yield _lines("explanations.jsonl", tables.explanations.all())


def export_provenance(tables: Tables) -> Iterator[Member]:
    """Each row is named by the id that it has in the export's other files."""
    key = "owner, row, recording, start_t, end_t"
    query = f"""SELECT iif(owner = 'exchanges', (SELECT question_id FROM exchanges WHERE id = row), row), {key}
                FROM provenance WHERE ({key}) > (?, ?, ?, ?, ?) AND owner != 'explanations'
                ORDER BY {key} LIMIT {_PAGE}"""

    def spans() -> Iterator[object]:
        after = ("", 0, 0, 0, 0)
        while page := tables.database.rows(query, *after):
            for id_, table, _, recording, start_t, end_t in page:
                yield {"table": table, "id": id_, "recording": recording, "start_t": start_t, "end_t": end_t}
            after = page[-1][1:]

    yield _lines("provenance.jsonl", spans())


def export_bank(tables: Tables) -> Iterator[Member]:
    subjects = tables.bank.subjects()
    yield _lines("bank.jsonl", (subject.public() for subject in subjects))
    for subject in subjects:
        for clip in subject.clips:
            for frame in clip.frames:
                yield Member(f"bank/{frame}.jpg", tables.jpeg(frame))


def export_watches(tables: Tables) -> Iterator[Member]:
    yield _lines("watches.jsonl", (watch.model_dump(mode="json") for watch in tables.watches.all()))


def export_alerts(tables: Tables) -> Iterator[Member]:
    yield _lines("alerts.jsonl", (alert.model_dump() for alert in tables.alerts.newest()))


def export_whereabouts(tables: Tables) -> Iterator[Member]:
    yield _lines("whereabouts.jsonl", (each.model_dump() for each in tables.whereabouts.all()))


def export_stays(tables: Tables) -> Iterator[Member]:
    stays = (
        {**each.span._asdict(), "place": each.place, "room": each.room, "landmarks": each.landmarks}
        for each in tables.stays.all()
    )
    yield _lines("stays.jsonl", stays)


def export_handled(tables: Tables) -> Iterator[Member]:
    """Only a memory from an earlier release has any."""
    rows = tables.database.rows("SELECT thing, frame, box FROM handled ORDER BY id")
    occasions = ({"thing": thing, "frame": frame, "box": json.loads(box)} for thing, frame, box in rows)
    yield _lines("handled.jsonl", occasions)


def _notes(tables: Tables) -> Iterator[Note]:
    after = 0
    while page := tables.notes.after(after, _PAGE):
        yield from page
        after = page[-1].id


def _lines(name: str, records: Iterable[object]) -> Member:
    return Member(name, map(_line, records), compress=True)


def _line(record: object) -> bytes:
    return json.dumps(record).encode() + b"\n"
