"""Stage I as the paper has it: a capable model extracts cues, merges them, and checks each revision by eye."""

from collections.abc import Iterator, Sequence
from typing import get_args

from pydantic import Field

from wearbuddy.records.subjects import (
    MAX_DESCRIPTOR,
    Anchor,
    Clip,
    CueType,
    Entry,
    Merge,
    Operation,
    OperationName,
    Subject,
)
from wearbuddy.sequences import spread
from wearbuddy.skills.structured import Reply, ask_for, quoted
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import PromptTooLong
from wearbuddy_models.prompt import LanguageModel, Picture

_MAX_CUES = 8
_MAX_LISTED = 24
_REPLY_TOKENS = 480
_ITEMS_PER_CLIP = 4
_MIN_FRAMES_TO_HALVE = 4
_WANTED = {
    "wearer": "details that set this camera's wearer apart from other people: their body and clothes (appearance), "
    "things that they own (owned_object) and ways of moving (behaviour). Leave out the room and other people",
    "routine": "the phases of the routine, in order, each as a behaviour cue that says what is done and how",
}


class _Cue(Reply):
    type: CueType
    descriptor: str = Field(min_length=1, max_length=120)
    first: int
    last: int


class _Cues(Reply):
    cues: list[_Cue] = Field(max_length=_MAX_CUES)


class _Step(Reply):
    cue: int
    operation: OperationName
    entry: str | None = Field(max_length=12)


class _Steps(Reply):
    steps: list[_Step] = Field(max_length=_MAX_CUES)


class _Description(Reply):
    descriptor: str = Field(min_length=1, max_length=MAX_DESCRIPTOR)


class _Same(Reply):
    same: bool


class PromptedBuilder:
    """Turns a taught clip into operations on the bank, by asking a model. It needs no store, so a host can run it."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def build(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Merge:
        """Finds the cues in a clip, and decides what each does to the subject's entries."""
        # Each view of a thing or a person is an entry of its own, so these are never merged.
        per_item = subject.kind in ("object", "person")
        if per_item:
            cues = self._items(subject, clip, cancel)
            mergeable = []
        else:
            cues = self._extract(subject, clip, clip.frames, cancel)
            mergeable = subject.active
        anchors = [cue for cue in cues if cue]
        operations: list[Operation | None] = []
        for type_ in get_args(CueType):
            new = [anchor for anchor in anchors if anchor.type == type_]
            entries = [entry for entry in mergeable if entry.type == type_]
            operations += self._merge(new, entries[-_MAX_LISTED:], cancel)
        valid = tuple(operation for operation in operations if operation)
        dropped = cues.count(None) + operations.count(None)
        return Merge(clip=clip.id, operations=valid, cues=len(anchors), dropped=dropped)

    def _items(self, subject: Subject, clip: Clip, cancel: Cancellation) -> list[Anchor | None]:
        """One cue for each of a few frames of a thing or a person. None for each reply that is unusable."""
        ask = (
            f"This shows the {subject.kind} that I call {quoted(subject.name)}. Reply in JSON with a short "
            '"descriptor": what would tell it from others of its kind. Leave out the background.'
        )
        type_: CueType = "owned_object" if subject.kind == "object" else "appearance"
        replies = {
            frame: ask_for(self._model, _Description, cancel, Picture(frame), ask)
            for frame in spread(list(clip.frames), _ITEMS_PER_CLIP)
        }
        return [
            Anchor(clip=clip.id, type=type_, descriptor=reply.descriptor, frames=(frame,)) if reply else None
            for frame, reply in replies.items()
        ]

    def _extract(
        self, subject: Subject, clip: Clip, frames: Sequence[int], cancel: Cancellation
    ) -> list[Anchor | None]:
        """The cues that the model finds in the frames of a wearer or a routine. None for each that is invalid.

        A model with a small context is shown fewer frames.
        """
        shown: list[str | Picture] = []
        for number, frame in enumerate(frames, 1):
            shown += [f"Frame {number}:", Picture(frame)]
        ask = (
            f"These frames are from a head-worn camera, in order, and show {quoted(subject.name)}. List "
            f'{_WANTED[subject.kind]}. One fact to a cue. Reply in JSON: each of the "cues" has a "type", a '
            '"descriptor", and the numbers of the "first" and "last" frames that show it.'
        )
        try:
            reply = ask_for(self._model, _Cues, cancel, *shown, ask, max_tokens=_REPLY_TOKENS)
        except PromptTooLong:
            if len(frames) < _MIN_FRAMES_TO_HALVE:
                raise
            return self._extract(subject, clip, frames[::2], cancel)
        if reply is None:
            return [None]
        return [_anchor_of(cue, subject, clip, frames) for cue in reply.cues]

    def _merge(self, anchors: list[Anchor], entries: list[Entry], cancel: Cancellation) -> Iterator[Operation | None]:
        """What new cues do to the entries of their type. None for each of the model's steps that is invalid."""
        if not anchors or not entries:
            for anchor in anchors:
                yield Operation(name="ADD", anchor=anchor)
            return
        known = {entry.id: entry for entry in entries}
        cues = dict(enumerate(anchors, 1))
        reply = ask_for(
            self._model,
            _Steps,
            cancel,
            f"Entries in a memory: {quoted({id_: entry.descriptor for id_, entry in known.items()})}\n"
            f"New cues: {quoted({number: anchor.descriptor for number, anchor in cues.items()})}\n"
            'Reply in JSON with "steps", one for each "cue" worth keeping. Its "operation" is ADD (a new fact), '
            "CONFIRM (an entry says it already), REVISE (it says an entry's fact more exactly) or RETRACT (it shows an "
            'entry to be wrong). "entry" is that entry\'s id, or null for ADD.',
            max_tokens=_REPLY_TOKENS,
        )
        if reply is None:
            yield None
            return
        for step in reply.steps:
            cue = cues.pop(step.cue, None)  # a cue counts once
            entry = known.get(step.entry or "")
            if cue and step.operation == "ADD":
                yield Operation(name="ADD", anchor=cue)
            elif cue is None or entry is None:
                yield None
            elif step.operation != "REVISE" or self._verified(entry, cue, cancel):
                yield Operation(name=step.operation, entry=entry.id, anchor=cue)

    def _verified(self, entry: Entry, anchor: Anchor, cancel: Cancellation) -> bool:
        """Whether the model, shown the pictures of both, agrees that an entry and its revision are one detail."""
        reply = ask_for(
            self._model,
            _Same,
            cancel,
            f"Noted earlier as {quoted(entry.descriptor)}:",
            *entry.evidence[-1].pictures,
            f"Noted now as {quoted(anchor.descriptor)}:",
            *anchor.pictures,
            'Do the pictures show one and the same detail? Reply in JSON: "same" is true or false.',
        )
        return bool(reply and reply.same)


def _anchor_of(cue: _Cue, subject: Subject, clip: Clip, frames: Sequence[int]) -> Anchor | None:
    """Ties a cue to its frames, which the model numbers from 1. None if it names frames that it was not shown."""
    if not 1 <= cue.first <= cue.last <= len(frames):
        return None
    last = cue.last if cue.type == "behaviour" else cue.first  # only a behaviour needs more than one frame
    middle = (cue.first + cue.last - 1) / 2
    return Anchor(
        clip=clip.id,
        type="behaviour" if subject.kind == "routine" else cue.type,
        descriptor=cue.descriptor,
        frames=tuple(frames[cue.first - 1 : last]),
        position=middle / len(frames),
    )
