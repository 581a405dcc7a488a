"""Stage I as the paper has it: a capable model extracts cues, merges them, and checks each revision by eye."""

from collections.abc import Iterator, Sequence
from typing import get_args

from pydantic import Field

from wearbuddy.bank.entries import (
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
from wearbuddy.reasoning.structured import Reply, ask_for, quoted
from wearbuddy.reasoning.summaries import spread
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import PromptTooLong
from wearbuddy_models.prompt import LanguageModel, Picture

_MAX_CUES = 8
_MAX_LISTED = 24
_REPLY_TOKENS = 480
_ITEMS_PER_CLIP = 4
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
    """It needs no store, so a host can run it too."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def build(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Merge:
        per_item = subject.kind in ("object", "person")
        cues = self._items(subject, clip, cancel) if per_item else self._extract(subject, clip, clip.frames, cancel)
        anchors, operations = [cue for cue in cues if cue], list[Operation | None]()
        for type_ in get_args(CueType):
            entries = [] if per_item else [entry for entry in subject.active if entry.type == type_][-_MAX_LISTED:]
            operations += self._merge([anchor for anchor in anchors if anchor.type == type_], entries, cancel)
        dropped = cues.count(None) + operations.count(None)
        return Merge(clip=clip.id, operations=tuple(filter(None, operations)), cues=len(anchors), dropped=dropped)

    def _items(self, subject: Subject, clip: Clip, cancel: Cancellation) -> list[Anchor | None]:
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
        """None for each cue that is invalid. A model with a small context is shown fewer frames."""
        shown: list[str | Picture] = [
            part for number, frame in enumerate(frames, 1) for part in (f"Frame {number}:", Picture(frame))
        ]
        ask = (
            f"These frames are from a head-worn camera, in order, and show {quoted(subject.name)}. List "
            f'{_WANTED[subject.kind]}. One fact to a cue. Reply in JSON: each of the "cues" has a "type", a '
            '"descriptor", and the numbers of the "first" and "last" frames that show it.'
        )
        try:
            reply = ask_for(self._model, _Cues, cancel, *shown, ask, max_tokens=_REPLY_TOKENS)
        except PromptTooLong:
            if len(frames) < 4:
                raise
            return self._extract(subject, clip, frames[::2], cancel)
        return (
            [
                Anchor(
                    clip=clip.id,
                    type="behaviour" if subject.kind == "routine" else cue.type,
                    descriptor=cue.descriptor,
                    frames=tuple(frames[cue.first - 1 : cue.last if cue.type == "behaviour" else cue.first]),
                    position=(cue.first + cue.last - 1) / 2 / len(frames),
                )
                if 1 <= cue.first <= cue.last <= len(frames)
                else None
                for cue in reply.cues
            ]
            if reply
            else [None]
        )

    def _merge(self, anchors: list[Anchor], entries: list[Entry], cancel: Cancellation) -> Iterator[Operation | None]:
        if not (anchors and entries):
            yield from (Operation(name="ADD", anchor=anchor) for anchor in anchors)
            return
        known, cues = {entry.id: entry for entry in entries}, dict(enumerate(anchors, 1))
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
        for step in reply.steps if reply else ():
            anchor, entry = cues.pop(step.cue, None), known.get(step.entry or "")
            if anchor and step.operation == "ADD":
                yield Operation(name="ADD", anchor=anchor)
            elif not (anchor and entry):
                yield None
            elif step.operation != "REVISE" or self._verified(entry, anchor, cancel):
                yield Operation(name=step.operation, entry=entry.id, anchor=anchor)

    def _verified(self, entry: Entry, anchor: Anchor, cancel: Cancellation) -> bool:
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
