"""The memory as its owner looks through it."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field

from wearbuddy.errors import InputError
from wearbuddy.records.answers import Evidence, NoteSource, Tier
from wearbuddy.records.record import Record, UserRecord, clean_text
from wearbuddy_models.prompt import WHOLE, Box

_NAME_CHARACTERS = 60
MAX_RESULTS = 100
LARGEST_ID = (1 << 63) - 1

# The text of a summary that has no caption.
UNCLEAR = "Nothing was clear."
ALL_DAMAGED = "The pictures of this time are damaged."

Level: TypeAlias = Literal["window", "hour", "day"]


class Note(Record):
    """Timed text. `t` is its start in its recording's stream seconds, and `wall` the same in Unix seconds."""

    id: int
    recording: int
    t: float
    end_t: float
    wall: float
    source: NoteSource
    level: Level | None = Field(description="for a summary, how much it covers")
    text: str
    frames: tuple[int, ...] = Field(description="the frames that show it")
    box: Box = Field(WHOLE, description="for words that were read, where they are in the frame")
    doubtful: tuple[str, ...] = Field((), description="those of its words that may be misread")
    private: bool = Field(False, description="it holds a secret, so it should be shown only on request")

    @property
    def end_wall(self) -> float:
        return self.wall + self.end_t - self.t


def _sensor_name(name: str) -> str:
    name = clean_text(name, "sensor's name")
    if ":" in name or len(name) > _NAME_CHARACTERS:
        raise InputError(f"A sensor's name has up to {_NAME_CHARACTERS} characters, and no colon.")
    return name


class SensorNote(UserRecord):
    """Timed text from the user's own sensor or program."""

    text: Annotated[str, AfterValidator(lambda text: clean_text(text, "note"))]
    sensor: Annotated[str, AfterValidator(_sensor_name)] = Field(
        description='what you would call it in a question, such as "front door"'
    )
    at: float | None = Field(None, allow_inf_nan=False, description="in Unix seconds; by default now")

    @property
    def labelled(self) -> str:
        """As it is stored. It starts with the sensor's name, so that this is searched and quoted with it."""
        return f"{self.sensor}: {self.text}"


class Found(Evidence):
    """A frame or a note that a search found. For a note, `frame` is the one of its frames that matches best.

    One that `matches` is likely to show or name what was sought. The others are only the nearest that there are.
    """

    score: float
    matches: bool = True


class Stretch(Record):
    """A part of the timeline, in Unix seconds. `t` is the stream time of its start."""

    kind: Literal["scene", "summary", "gap"]
    start: float
    end: float
    t: float
    tier: Tier | None = None
    cluster: int | None = None
    frame: int | None = None
    frame_wall: float | None = Field(None, description="when that frame was seen")
    text: str = ""


class Shot(Record):
    """A stored frame, with its time in Unix seconds."""

    frame: int
    wall: float


class Recorded(Record):
    """A time with frames throughout, to within a minute or two. Its ends are frames, in Unix seconds."""

    start: float
    end: float


class KnownPlace(Record):
    """A place that the wearer stayed in or named. `wall` is when they were last there, and `shot` shows it."""

    name: str = Field(description="the one that the wearer gave it, if any")
    note: int | None = Field(description="the note that gave the name")
    room: str = Field(description='such as "in the kitchen", if that is clear')
    landmarks: tuple[str, ...] = Field(description="the fixtures that were most often in view")
    visits: int
    wall: float
    shot: Shot | None


class LeftThing(Record):
    """Where a taught thing was last seen, and until when."""

    subject: str
    place: str = Field(description='such as "on the desk in the office", or ""')
    held: bool
    put_down: bool
    wall: float
    shot: Shot | None
    box: Box | None = Field(description="where it is in the shot, if that is known")


class Forgotten(Record):
    """How much a forgetting removed. `notes` includes the `summaries`."""

    frames: int
    summaries: int
    answers: int
    bank_clips: int
    notes: int
    watches: int = Field(0, description="reminders are among them")
    alerts: int = 0


class Erasure(Record):
    """What a forgetting would remove. What the wearer made is named, and the rest is counted."""

    text: str = Field(description="all of it, in sentences")
    frames: int
    answers: int
    notes: list[str] = Field(description="the wearer's own; a private one is named without its secret")
    watches: list[str] = Field(description="reminders are among them")
    taught: list[str] = Field(description="the subjects that lose some or all of their lessons")


class Imported(Record):
    """A file as a recording of the memory. Its `frames` up to stream time `until_t` have been taken in."""

    recording: int
    started: float
    frames: int
    until_t: float
    finished: bool
    wants_sound: bool = Field(False, description="`hear` is set, so the file's sound is to be sent before its frames")


class Loss(Record):
    """Frames in a row that damage has cost. `t` and `end_t` are stream times, and `start` and `end` Unix seconds."""

    recording: int
    t: float
    end_t: float
    start: float
    end: float
    frames: int


class Checked(Record):
    """The state of a memory: how many `frames` are whole, which are `lost`, and what else is wrong."""

    frames: int
    lost: list[Loss]
    problems: list[str]
    repairs: list[str] = Field(default_factory=list)

    @property
    def sound(self) -> bool:
        return not self.lost and not self.problems
