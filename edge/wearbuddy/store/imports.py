"""The recordings that came from files, known again by their hashes."""

from wearbuddy.errors import NotFound
from wearbuddy.records.memories import Imported
from wearbuddy.store.database import Database
from wearbuddy.store.segments import Observation, Segments


class Imports:
    def __init__(self, database: Database, segments: Segments) -> None:
        self._database = database
        self._segments = segments

    def find(self, digest: str) -> Imported | None:
        recording = self._database.value("SELECT recording FROM imports WHERE digest = ?", digest)
        return None if recording is None else self.get(recording)

    def get(self, recording: int) -> Imported:
        query = "SELECT started, frames, until_t, finished FROM imports JOIN recordings ON id = recording WHERE id = ?"
        for started, frames, until_t, finished in self._database.rows(query, recording):
            return Imported(recording=recording, started=started, frames=frames, until_t=until_t, finished=finished)
        raise NotFound(f"No import has the recording {recording}.")

    def unfinished(self) -> set[int]:
        return set(self._database.column("SELECT recording FROM imports WHERE NOT finished"))

    def finished(self) -> list[int]:
        return self._database.column("SELECT recording FROM imports WHERE finished")

    def begin(self, recording: int, digest: str) -> Imported:
        self._database.insert("imports", recording=recording, digest=digest)
        return self.get(recording)

    def add(self, recording: int, seen: Observation) -> None:
        """Stores a frame together with the progress, so that after a kill none is missed and none is stored twice."""
        with self._segments.adding(seen):
            query = "UPDATE imports SET frames = frames + 1, until_t = ? WHERE recording = ?"
            self._database.rows(query, seen.t, recording)

    def finish(self, recording: int) -> None:
        self._database.rows("UPDATE imports SET finished = 1 WHERE recording = ?", recording)
