"""The sentence encoder's vector for each note that the wearer told. It goes with its note."""

from typing import NamedTuple

import numpy as np

from wearbuddy.store.database import Database
from wearbuddy_models.arrays import Floats

_FLOAT = np.dtype("<f4")


class NewMeaning(NamedTuple):
    note: int
    encoder: str
    vector: Floats


class Meanings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: NewMeaning) -> None:
        """Nothing is added for a note that has gone meanwhile."""
        insert = "INSERT OR REPLACE INTO meanings SELECT id, ?, ? FROM notes WHERE id = ?"
        self._database.rows(insert, new.encoder, new.vector.astype(_FLOAT).tobytes(), new.note)

    def of(self, note: int, encoder: str) -> Floats | None:
        vector = self._database.value("SELECT vector FROM meanings WHERE id = ? AND encoder = ?", note, encoder)
        return None if vector is None else np.frombuffer(vector, _FLOAT)

    def lacking(self, encoder: str | None = None) -> list[int]:
        """The told notes that have no vector from that `encoder`, or else from any. A private one needs none."""
        return self._database.column(
            """SELECT n.id FROM recordings r CROSS JOIN notes n ON n.recording = r.id AND n.source = 'told'
               WHERE NOT private
                 AND NOT EXISTS (SELECT 1 FROM meanings m WHERE m.id = n.id AND encoder = coalesce(?, encoder))""",
            encoder,
        )
