"""What the bank holds, and the four operations that change it."""

import re
from typing import Any, Literal, TypeAlias

from pydantic import Field

from wearbuddy.errors import InputError
from wearbuddy.records.record import Record, clean_text
from wearbuddy_models.prompt import WHOLE, Box, Picture

SubjectKind: TypeAlias = Literal["object", "person", "routine", "wearer"]
CueType: TypeAlias = Literal["appearance", "owned_object", "behaviour"]
OperationName: TypeAlias = Literal["ADD", "CONFIRM", "REVISE", "RETRACT"]
Task: TypeAlias = Literal[
    "person_id", "person_relation", "object_id", "object_box", "routine_error", "routine_qa", "wearer_id"
]

FRAMES_PER_CLIP = 16
MAX_DESCRIPTOR = 200
MAX_NAME = 60
MAX_LIVE_SECONDS = 3600


def bank_name(name: str) -> str:
    """The name under which a subject is kept: "My backpack" and "backpack" are one. A kept name maps to itself."""
    name = re.sub(r"(?i)^((my|our|the) (?=\S))+", "", clean_text(name, "name"))
    if len(name) > MAX_NAME or not re.search(r"\w", name):
        raise InputError(f"A name needs a letter or a digit, and at most {MAX_NAME} characters.")
    return name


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
        """The pictures that show the cue to a model. A span is shown by its two ends."""
        return tuple(Picture(frame, self.box) for frame in dict.fromkeys((self.frames[0], self.frames[-1])))


class Operation(Record):
    """One change to a subject's entries. ADD has no `entry`, and RETRACT needs no `anchor`."""

    name: OperationName
    entry: str | None = None
    anchor: Anchor | None = None


class Change(Record):
    """An operation as an entry remembers it. One without a `clip` was the wearer's own."""

    name: OperationName
    clip: int | None
    descriptor: str


class Entry(Record):
    """One fact about a subject, in words, with the pictures that show it. A retracted one is not `active`."""

    id: str
    type: CueType
    descriptor: str
    active: bool = True
    evidence: tuple[Anchor, ...]
    history: tuple[Change, ...]
    moved_to: float | None = Field(None, description="the `position` that the wearer gave it")

    @property
    def support(self) -> int:
        """How many times the fact was seen."""
        return len(self.evidence)

    @property
    def position(self) -> float:
        """Where in their clips its anchors lie on average, from 0 to 1, unless the wearer has moved it."""
        if self.moved_to is not None:
            return self.moved_to
        return sum(anchor.position for anchor in self.evidence) / self.support

    def after(
        self, name: OperationName, clip: int | None, anchor: Anchor | None = None, descriptor: str = ""
    ) -> "Entry":
        """The entry as an operation leaves it.

        Only REVISE changes the wording: to the anchor's or, without an anchor, to `descriptor`.
        """
        if name != "REVISE":
            descriptor = self.descriptor
        elif anchor:
            descriptor = anchor.descriptor
        retracted = name == "RETRACT"
        evidence = self.evidence
        if anchor and not retracted:
            evidence = (*evidence, anchor)
        return self.model_copy(
            update={
                "descriptor": descriptor,
                "active": self.active and not retracted,
                "evidence": evidence,
                "history": (*self.history, Change(name=name, clip=clip, descriptor=descriptor)),
            }
        )

    def in_its_present_words(self) -> "Entry":
        """The entry with no wording but the one that it has now."""
        now = {"descriptor": self.descriptor}
        evidence = tuple(anchor.model_copy(update=now) for anchor in self.evidence)
        history = tuple(change.model_copy(update=now) for change in self.history)
        return self.model_copy(update={"evidence": evidence, "history": history})

    def renumbered(self, clips: dict[int, int], frames: dict[int, int]) -> "Entry":
        """The entry in another memory, where its clips and pictures have other ids."""
        evidence = tuple(
            anchor.model_copy(
                update={"clip": clips[anchor.clip], "frames": tuple(frames[id_] for id_ in anchor.frames)}
            )
            for anchor in self.evidence
        )
        history = tuple(
            change.model_copy(update={"clip": change.clip and clips[change.clip]}) for change in self.history
        )
        return self.model_copy(update={"evidence": evidence, "history": history})

    def without(self, clips: set[int]) -> "Entry | None":
        """The entry with no picture or word that came from `clips`. None if they were all its evidence."""
        evidence = tuple(anchor for anchor in self.evidence if anchor.clip not in clips)
        if not evidence:
            return None
        # Each change holds the wording of its time, which may be a removed clip's, so the history is replayed.
        descriptor = evidence[0].descriptor
        history = []
        for change in self.history:
            if change.clip in clips:
                continue
            if change.name in ("ADD", "REVISE"):
                descriptor = change.descriptor
            history.append(change.model_copy(update={"descriptor": descriptor}))
        return self.model_copy(update={"descriptor": descriptor, "evidence": evidence, "history": tuple(history)})


class Clip(Record):
    """One photo or video that was taught. Its `frames` are negative, which sets them apart from the stream's."""

    id: int
    frames: tuple[int, ...]
    seconds: float
    live: bool
    merged: bool
    cues: int
    dropped: int
    grown: bool = Field(False, description="the bank took it from the stream by itself")


class Subject(Record):
    """A thing, person, routine or wearer that was taught by name, with its clips and the entries made from them."""

    name: str
    kind: SubjectKind
    entries: tuple[Entry, ...]
    clips: tuple[Clip, ...]

    @property
    def active(self) -> list[Entry]:
        """The entries that have not been retracted. A routine's are its phases, in order."""
        entries = [entry for entry in self.entries if entry.active]
        if self.kind == "routine":
            entries.sort(key=lambda entry: entry.position)
        return entries

    @property
    def pending(self) -> list[Clip]:
        """The clips from which no entries have been built yet."""
        return [clip for clip in self.clips if not clip.merged]

    @property
    def spoken(self) -> str:
        """The name as it is said to the wearer: "Biscuit", but "your mug"."""
        is_proper_name = self.name[0].isupper() or self.kind == "person"
        return self.name if is_proper_name else f"your {self.name}"

    def as_taught(self) -> "Subject":
        """The subject without what the bank took from the stream by itself."""
        grown = {clip.id for clip in self.clips if clip.grown}
        entries = tuple(filter(None, (entry.without(grown) for entry in self.entries)))
        return self.model_copy(
            update={"entries": entries, "clips": tuple(each for each in self.clips if not each.grown)}
        )

    def as_sent(self) -> "Subject":
        """The subject as a host may see it: without what was retracted, and without earlier wordings."""
        entries = tuple(entry.in_its_present_words() for entry in self.entries if entry.active)
        return self.model_copy(update={"entries": entries})

    def unsigned(self) -> "Subject":
        """The subject without its signatures, which mean something only to the encoder."""
        return Subject.model_validate(self.public())

    def public(self) -> dict[str, Any]:
        """The subject as JSON for the user: without signatures, and with counts of support and of pending clips."""
        signatures = {"entries": {"__all__": {"evidence": {"__all__": {"signature"}}}}}
        record = self.model_dump(mode="json", exclude=signatures)
        for shown, entry in zip(record["entries"], self.entries, strict=True):
            shown["support"] = entry.support
        return record | {"pending": len(self.pending)}


class Merge(Record):
    """Stage I's result for one clip. `dropped` counts the model's invalid cues and operations."""

    clip: int
    operations: tuple[Operation, ...] = Field(max_length=256)
    cues: int
    dropped: int = 0
