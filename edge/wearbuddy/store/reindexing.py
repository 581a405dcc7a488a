"""Giving a segment's frames the vectors of another encoder. Its pictures stay as they are."""

import shutil
import threading
from typing import NamedTuple

from wearbuddy.errors import StoreError
from wearbuddy.store.rewriting import sealed_slots, swap, write_anew
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Array


class Reindexed(NamedTuple):
    """`vectors` has those of each of the segment's frames, by its id."""

    segment: int
    encoder: str
    vectors: dict[int, Array]


def reindex(tables: Tables, made: Reindexed, interrupted: threading.Event) -> None:
    """No frame is ever left behind: a damaged one stops it. A segment that has gone meanwhile needs nothing."""
    for old in tables.segments.select("WHERE id = ?", made.segment):
        if 2 * old.bytes > shutil.disk_usage(tables.folder).free:
            raise StoreError(f"The disk under {tables.folder} has no room for a copy of a segment.")
        slots = sealed_slots(tables, old)
        views, dimensions = made.vectors[slots[0].id].shape
        like = old._replace(views=views, dimensions=dimensions, encoder=made.encoder)
        frames = ((slot, tables.segments.jpeg(slot.id), made.vectors[slot.id]) for slot in slots)
        if new := write_anew(tables, like, frames, interrupted):
            swap(tables, old, new)
