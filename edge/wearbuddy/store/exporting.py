"""Each kind of row as JPEGs and JSON Lines, which need no wearbuddy to read."""

import json
from collections.abc import Iterable, Iterator

from wearbuddy.errors import NotFound
from wearbuddy.files.archive import Member
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables


def export_frames(tables: Tables) -> Iterator[Member]:
    listed = []
    for frame in tables.frames.within(Span()):
        try:
            jpeg = tables.jpeg(frame.id)
        except NotFound:  # the service thinned or forgot it meanwhile
            continue
        name = f"frames/{frame.id}.jpg"
        yield Member(name, jpeg)
        listed.append(frame._asdict() | {"recording": frame.recording, "file": name})
    yield _lines("frames.jsonl", listed)


def export_recordings(tables: Tables) -> Iterator[Member]:
    starts = tables.recordings.starts()
    yield _lines("recordings.jsonl", ({"id": recording, "started": wall} for recording, wall in starts.items()))


def export_gaps(tables: Tables) -> Iterator[Member]:
    yield _lines("gaps.jsonl", (gap.model_dump(exclude_none=True) for gap in tables.recordings.gaps(Span())))


def export_notes(tables: Tables) -> Iterator[Member]:
    yield _lines("notes.jsonl", (note.model_dump() for note in tables.notes.within(Span())))
    # The summaries also have a file of their own, which programs written for it go on reading.
    summaries = [
        note.model_dump(include={"recording", "level", "end_t", "text", "frames"}) | {"start_t": note.t}
        for level in ("window", "hour", "day")
        for note in tables.notes.summaries(Span(), level)
    ]
    yield _lines("summaries.jsonl", summaries)


def export_history(tables: Tables) -> Iterator[Member]:
    yield _lines("history.jsonl", (exchange.record().model_dump(mode="json") for exchange in tables.history.newest()))


def export_provenance(tables: Tables) -> Iterator[Member]:
    """Each row is named by the id that it has in the export's other files."""
    rows = tables.database.rows(
        """SELECT owner, iif(owner = 'exchanges', (SELECT question_id FROM exchanges WHERE id = row), row),
                  recording, start_t, end_t
           FROM provenance"""
    )
    fields = ("table", "id", "recording", "start_t", "end_t")
    yield _lines("provenance.jsonl", (dict(zip(fields, row, strict=True)) for row in rows))


def export_bank(tables: Tables) -> Iterator[Member]:
    subjects = tables.bank.subjects()
    yield _lines("bank.jsonl", (subject.public() for subject in subjects))
    for subject in subjects:
        for clip in subject.clips:
            for frame in clip.frames:
                yield Member(f"bank/{frame}.jpg", tables.jpeg(frame))


def _lines(name: str, records: Iterable[object]) -> Member:
    return Member(name, "".join(json.dumps(record) + "\n" for record in records).encode(), compress=True)
