"""Things that were seen in the wearer's hands. One that comes back often enough is a proposal for the bank."""

import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from wearbuddy.errors import NotFound
from wearbuddy.records.answers import Evidence
from wearbuddy.records.watches import Proposal
from wearbuddy.store.database import Database
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.provenance import Provenance
from wearbuddy_models.arrays import Floats
from wearbuddy_models.prompt import Box

OCCASIONS = 3  # that make a proposal
_KEPT = 500  # of those that were not dismissed


class Handled(NamedTuple):
    """One occasion. `thing` is None for the first of its thing."""

    thing: int | None
    frame: FrameRef
    box: Box
    encoder: str
    vector: Floats


class HandledRows:
    def __init__(self, database: Database, provenance: Provenance) -> None:
        self._database = database
        self._provenance = provenance

    def add(self, new: Handled) -> bool:
        """Returns whether its thing has just become a proposal."""
        frame = new.frame
        with self._database.transaction():
            dismissed = self._database.rows("SELECT 1 FROM handled WHERE thing = ? AND dismissed", new.thing)
            row = self._database.insert(
                "handled",
                thing=new.thing or 0,
                dismissed=bool(dismissed),
                recording=frame.recording,
                t=frame.t,
                frame=frame.id,
                box=json.dumps(new.box),
                encoder=new.encoder,
                vector=new.vector.astype(np.float16).tobytes(),
            )
            self._database.rows("UPDATE handled SET thing = id WHERE id = ? AND NOT thing", row)
            self._provenance.add("handled", row, [frame.moment])
            oldest = "SELECT id FROM handled WHERE NOT dismissed ORDER BY id DESC LIMIT -1 OFFSET ?"
            self._database.rows(f"DELETE FROM handled WHERE id IN ({oldest})", _KEPT)
            return any(each.id == new.thing and len(each.evidence) == OCCASIONS for each in self.proposals())

    def all(self) -> list[Handled]:
        """Oldest first, the dismissed among them."""
        rows = self._database.rows(
            """SELECT thing, frame, t, started + t, box, h.encoder, vector
               FROM handled h JOIN recordings r ON r.id = recording ORDER BY h.id"""
        )
        return [
            Handled(thing, FrameRef(frame, t, wall, False), Box(*json.loads(box)), encoder, _vector(vector))
            for thing, frame, t, wall, box, encoder, vector in rows
        ]

    def proposals(self) -> list[Proposal]:
        dismissed = set(self._database.column("SELECT thing FROM handled WHERE dismissed"))
        occasions = defaultdict(list)
        for thing, frame, box, *_ in self.all():
            occasions[thing].append(Evidence(t=frame.t, tier="low-active", frame=frame.id, wall=frame.wall, box=box))
        return [
            Proposal(id=thing, evidence=evidence)
            for thing, evidence in occasions.items()
            if len(evidence) >= OCCASIONS and thing not in dismissed
        ]

    def proposal(self, id_: int) -> Proposal:
        found = next((each for each in self.proposals() if each.id == id_), None)
        if found is None:
            raise NotFound(f"No proposal has the id {id_}. `wearbuddy bank proposals` lists them.")
        return found

    def dismiss(self, proposal: int) -> None:
        """Its rows stay, so that the thing is known again and not proposed."""
        self._database.rows("UPDATE handled SET dismissed = 1 WHERE thing = ?", self.proposal(proposal).id)


def _vector(data: bytes) -> Floats:
    return np.frombuffer(data, np.float16).astype(np.float32)
