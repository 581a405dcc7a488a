"""What forgetting, an export and the quota do with each table. A test fails for a table that has no rule here."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from wearbuddy.files.archive import Member
from wearbuddy.store import exporting, forgetting
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables
from wearbuddy.store.thinning import thin_frames


class NoStep(NamedTuple):
    """The table needs no step of its own."""

    because: str


class Rule(NamedTuple):
    forget: Callable[[Tables, Span], int] | NoStep
    export: Callable[[Tables], Iterator[Member]] | NoStep
    quota: Callable[[Tables], int] | NoStep


def _part_of(table: str) -> Rule:
    follows = NoStep(f"its rows come and go with those of {table}")
    return Rule(forget=follows, export=follows, quota=follows)


_SMALL = NoStep("it is small beside the frames: it counts towards the quota, and is never given up")
_NOT_A_MEMORY = NoStep("it holds the state of the service, and nothing that was seen or said")

# Forgetting goes through them in this order, so a table comes before those that its rows refer to.
RULES = {
    "notes": Rule(forgetting.by_provenance("notes"), exporting.export_notes, _SMALL),
    "exchanges": Rule(forgetting.by_provenance("exchanges"), exporting.export_history, _SMALL),
    "bank_clips": Rule(forgetting.forget_clips, exporting.export_bank, NoStep("only the wearer removes a lesson")),
    "bank_entries": _part_of("bank_clips"),
    "bank_pictures": _part_of("bank_clips"),
    "bank_subjects": _part_of("bank_clips"),
    "provenance": Rule(NoStep("a trigger removes a row's provenance with it"), exporting.export_provenance, _SMALL),
    "gaps": Rule(forgetting.forget_gaps, exporting.export_gaps, _SMALL),
    "frames": Rule(forgetting.forget_frames, exporting.export_frames, thin_frames),
    "segments": _part_of("frames"),
    "recordings": Rule(forgetting.forget_empty_recordings, exporting.export_recordings, _SMALL),
    "flags": Rule(_NOT_A_MEMORY, _NOT_A_MEMORY, _NOT_A_MEMORY),
}
