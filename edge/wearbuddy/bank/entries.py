"""What the bank holds, and the four operations that change it."""

from typing import Any, Literal, NamedTuple, TypeAlias

from pydantic import Field

from wearbuddy.records import Record
from wearbuddy_models.prompt import WHOLE, Box, Picture

Kind: TypeAlias = Literal["object", "person", "routine", "wearer"]
CueType: TypeAlias = Literal["appearance", "owned_object", "behaviour"]
OperationName: TypeAlias = Literal["ADD", "CONFIRM", "REVISE", "RETRACT"]

FRAMES_PER_CLIP = 16
MAX_DESCRIPTOR = 200


class Anchor(Record):
    """A cue as one clip showed it: in one picture, or in a span of them. `position` is its place in the clip."""

    clip: int
    type: CueType
    descriptor: str = Field(max_length=MAX_DESCRIPTOR)
    frames: tuple[int, ...] = Field(min_length=1, max_length=FRAMES_PER_CLIP)
    box: Box = WHOLE
    position: float = 0.0
    signature: str = Field("", description="the encoder's identity, a colon, and a float16 vector in base 64")

    @property
    def pictures(self) -> tuple[Picture, ...]:
        """A span is shown by its two ends."""
        return tuple(Picture(frame, self.box) for frame in dict.fromkeys((self.frames[0], self.frames[-1])))


class Operation(Record):
    """ADD has no `entry`, and RETRACT needs no `anchor`."""

    name: OperationName
    entry: str | None = None
    anchor: Anchor | None = None


class Event(Record):
    """An operation as an entry remembers it. One without a `clip` was the wearer's own."""

    name: OperationName
    clip: int | None
    descriptor: str


class Entry(Record):
    id: str
    type: CueType
    descriptor: str
    active: bool = True
    evidence: tuple[Anchor, ...]
    history: tuple[Event, ...]

    @property
    def support(self) -> int:
        return len(self.evidence)

    @property
    def position(self) -> float:
        return sum(anchor.position for anchor in self.evidence) / self.support

    def after(
        self, name: OperationName, clip: int | None, anchor: Anchor | None = None, descriptor: str = ""
    ) -> "Entry":
        if name != "REVISE":
            descriptor = self.descriptor
        elif anchor:
            descriptor = anchor.descriptor
        return self.model_copy(
            update={
                "descriptor": descriptor,
                "active": self.active and name != "RETRACT",
                "evidence": (*self.evidence, anchor) if anchor and name != "RETRACT" else self.evidence,
                "history": (*self.history, Event(name=name, clip=clip, descriptor=descriptor)),
            }
        )

    def without(self, clips: set[int]) -> "Entry | None":
        """With no word that came from `clips`. None if they were all its evidence."""
        if not (evidence := tuple(anchor for anchor in self.evidence if anchor.clip not in clips)):
            return None
        descriptor, history = evidence[0].descriptor, []
        for event in (event for event in self.history if event.clip not in clips):
            descriptor = event.descriptor if event.name in ("ADD", "REVISE") else descriptor
            history.append(event.model_copy(update={"descriptor": descriptor}))
        return self.model_copy(update={"descriptor": descriptor, "evidence": evidence, "history": tuple(history)})


class Footage(NamedTuple):
    """A clip on its way in. `source` is the recording and the stream times that it was cut from, if any."""

    jpegs: tuple[bytes, ...]
    seconds: float = 0.0
    source: tuple[int, float, float] | None = None


class Clip(Record):
    """One photo or video that was taught. Its `frames` are negative, which sets them apart from the stream's."""

    id: int
    frames: tuple[int, ...]
    seconds: float
    live: bool
    merged: bool
    cues: int
    dropped: int


class Subject(Record):
    name: str
    kind: Kind
    entries: tuple[Entry, ...]
    clips: tuple[Clip, ...]

    @property
    def active(self) -> list[Entry]:
        """A routine's are its phases, in order."""
        return sorted(
            (entry for entry in self.entries if entry.active),
            key=lambda entry: entry.position * (self.kind == "routine"),
        )

    @property
    def pending(self) -> list[Clip]:
        return [clip for clip in self.clips if not clip.merged]

    @property
    def spoken(self) -> str:
        return self.name if self.name[0].isupper() or self.kind == "person" else f"your {self.name}"

    def public(self) -> dict[str, Any]:
        record = self.model_dump(
            mode="json", exclude={"entries": {"__all__": {"evidence": {"__all__": {"signature"}}}}}
        )
        for shown, entry in zip(record["entries"], self.entries, strict=True):
            shown["support"] = entry.support
        return record | {"pending": len(self.pending)}


class Merge(Record):
    """Stage I's result for one clip. `dropped` counts the model's invalid cues and operations."""

    clip: int
    operations: tuple[Operation, ...] = Field(max_length=256)
    cues: int
    dropped: int = 0
