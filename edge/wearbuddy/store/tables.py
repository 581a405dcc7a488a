"""The parts of one open memory, side by side."""

import io
from pathlib import Path

from PIL import Image

from wearbuddy.records.watches import Watch
from wearbuddy.sources.frame import crop
from wearbuddy.store.bank_rows import BankRows
from wearbuddy.store.database import Database
from wearbuddy.store.explanations import Explanations
from wearbuddy.store.frames import Frames
from wearbuddy.store.history import History
from wearbuddy.store.keyframe_rows import BoxRows, TokenRows
from wearbuddy.store.meanings import Meanings
from wearbuddy.store.notes import Notes
from wearbuddy.store.provenance import Provenance
from wearbuddy.store.recordings import Imports, Recordings
from wearbuddy.store.segments import Segments
from wearbuddy.store.sensed import Sensed, UndescribedRows
from wearbuddy.store.stay_rows import StayRows
from wearbuddy.store.thing_rows import WhereaboutsRows
from wearbuddy.store.watch_rows import AlertRows, WatchRows
from wearbuddy_models.prompt import Picture


class Tables:
    """By default it only reads, which any number of processes may do beside the one writer, a `Store`."""

    def __init__(self, folder: Path, *, writable: bool = False, durable: bool = True) -> None:
        self.folder = folder
        self.database = Database(folder, writable=writable, durable=durable)
        self.provenance = Provenance(self.database)
        self.recordings = Recordings(self.database)
        self.frames = Frames(self.database)
        self.segments = Segments(self.database, durable=durable)
        self.imports = Imports(self.database, self.segments)
        self.notes = Notes(self.database, self.provenance)
        self.meanings = Meanings(self.database)
        self.sensed = Sensed(self.database, self.frames)
        self.undescribed = UndescribedRows(self.database, self.frames)
        self.boxes = BoxRows(self.database)
        self.tokens = TokenRows(self.database)
        self.history = History(self.database, self.recordings, self.provenance)
        self.explanations = Explanations(self.database, self.frames, self.provenance)
        self.bank = BankRows(self.database, self.provenance)
        self.watches = WatchRows(self.database, self.provenance)
        self.alerts = AlertRows(self.database, self.provenance)
        self.stays = StayRows(self.database, self.provenance)
        self.whereabouts = WhereaboutsRows(self.database, self.provenance)

    def close(self) -> None:
        self.database.close()

    def watch_or_ended(self, watch: int) -> Watch | None:
        """The watch with that id, though an alert may have ended it."""
        return next((each for each in self.watches.all() if each.id == watch), None) or self.alerts.ended(watch)

    def jpeg(self, frame: int) -> bytes:
        """A frame of the stream or, if its id is negative, a picture of the bank."""
        return self.bank.jpeg(frame) if frame < 0 else self.segments.jpeg(frame)

    def image(self, picture: Picture) -> Image.Image:
        return crop(Image.open(io.BytesIO(self.jpeg(picture.frame))), picture.box)
