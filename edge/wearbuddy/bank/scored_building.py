"""Stage I for a small model: embeddings choose and merge the cues, and the model describes one picture at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from wearbuddy.bank.entries import MAX_DESCRIPTOR, Anchor, Clip, CueType, Entry, Merge, Operation, Subject
from wearbuddy.bank.likeness import Likeness, centred, noun_of
from wearbuddy.english.words import content_words
from wearbuddy.reasoning.summaries import describe, spread
from wearbuddy_models.arrays import Floats, unit
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import WHOLE, Box, LanguageModel, Picture

_VIEWS_PER_CLIP = 4
_PHASES = 5
_LIVE_CROP = 0.6
_BODY = Box(0.2, 0.5, 0.8, 1.0)  # where a head-worn camera sees its wearer's hands, sleeves and lap
_HELD = "an object held in a hand"
_ESTABLISHED = 3  # views that agree, or clips that have passed, before a lone entry is doubted


def wearer_views(frames: Sequence[int], likeness: Likeness, cancel: Cancellation) -> Iterator[tuple[CueType, Picture]]:
    for frame in spread(list(frames), _VIEWS_PER_CLIP):
        yield "appearance", Picture(frame, _BODY)
        vector, box = likeness.focus(Picture(frame), _HELD, cancel)
        if vector @ likeness.encoder.embed_phrase(_HELD) >= likeness.seen:
            yield "owned_object", Picture(frame, centred(box, 0.4, 0.4))


def phases(vectors: Sequence[Floats], same: float) -> list[range]:
    """Joins the most alike neighbours, until few spans are left and each differs from the next."""
    spans = [range(place, place + 1) for place in range(len(vectors))]
    while len(spans) > 1:
        means = [unit(np.sum([vectors[place] for place in span], axis=0)) for span in spans]
        alike = [float(first @ second) for first, second in pairwise(means)]
        at = int(np.argmax(alike))
        if len(spans) <= _PHASES and alike[at] < (1 + same) / 2:
            break
        spans[at : at + 2] = [range(spans[at].start, spans[at + 1].stop)]
    return spans


class ScoredBuilder:
    def __init__(self, model: LanguageModel, likeness: Likeness) -> None:
        self._model, self._likeness = model, likeness
        self._repeat = (1 + likeness.same) / 2  # half-way from "the same thing" to "the same view"
        self._clip, self._descriptors = 0, dict[Picture, str]()

    def build(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Merge | None:
        """Describes one picture a call, so that a question loses little by interrupting. None until all are done."""
        if self._clip != clip.id:
            self._clip, self._descriptors = clip.id, {}
        anchors = []
        for anchor in self._cues(subject, clip, cancel):
            picture = Picture(anchor.frames[len(anchor.frames) // 2], anchor.box)
            if picture not in self._descriptors:
                named = subject.name if subject.kind == "object" and not subject.name[0].isupper() else ""
                self._descriptors[picture] = describe(self._model, picture, cancel, named)[:MAX_DESCRIPTOR]
                return None
            anchors.append(anchor.model_copy(update={"descriptor": self._descriptors[picture]}))
        noun = noun_of(subject, anchors[0].descriptor) if subject.kind in ("object", "person") else None
        operations = [
            *self._merge(subject, [self._likeness.signed(each, noun, cancel) for each in anchors], noun, cancel)
        ]
        return Merge(clip=clip.id, operations=tuple(operations), cues=len(anchors))

    def _cues(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Iterator[Anchor]:
        likeness, views = self._likeness, list[tuple[CueType, Picture]]()
        if subject.kind == "wearer":
            views += wearer_views(clip.frames, likeness, cancel)
        elif subject.kind != "routine":
            for frame in spread(list(clip.frames), _VIEWS_PER_CLIP):
                # A photo is of the thing. A frame of the stream merely has it in view.
                box = (
                    centred(likeness.focus(Picture(frame), noun_of(subject), cancel)[1], _LIVE_CROP, _LIVE_CROP)
                    if clip.live
                    else WHOLE
                )
                views.append(("owned_object" if subject.kind == "object" else "appearance", Picture(frame, box)))
        kept: list[Floats] = []
        for type_, picture in views:
            vector = likeness.encoder.embed_picture(picture, cancel)[0]
            if all(vector @ other < self._repeat for other in kept):
                kept.append(vector)
                yield Anchor(clip=clip.id, type=type_, descriptor="", frames=(picture.frame,), box=picture.box)
        if subject.kind in ("routine", "wearer"):
            vectors = [likeness.encoder.embed_picture(Picture(frame), cancel)[0] for frame in clip.frames]
            for span in phases(vectors, likeness.same):
                frames, position = clip.frames[span.start : span.stop], (span.start + span.stop) / 2 / len(vectors)
                yield Anchor(clip=clip.id, type="behaviour", descriptor="", frames=frames, position=position)

    def _merge(
        self, subject: Subject, anchors: list[Anchor], noun: str | None, cancel: Cancellation
    ) -> Iterator[Operation]:
        likeness, touched = self._likeness, set[str]()
        vectors = {entry.id: likeness.of_entry(entry, noun, cancel) for entry in subject.active}
        new = [likeness.of_anchor(anchor, noun, cancel) for anchor in anchors]
        for anchor, vector in zip(anchors, new, strict=True):
            # Each view of a thing is an entry, while two executions of a phase are one.
            needed = likeness.same if anchor.type == "behaviour" else self._repeat
            alike = {
                entry.id: float(vectors[entry.id] @ vector) for entry in subject.active if entry.type == anchor.type
            }
            entry = next(
                (each for each in subject.active if alike.get(each.id, 0) >= max([needed, *alike.values()])), None
            )
            if entry is None:
                yield Operation(name="ADD", anchor=anchor)
                continue
            touched.add(entry.id)
            yield Operation(
                name="REVISE" if self._refines(anchor, entry, vectors[entry.id]) else "CONFIRM",
                entry=entry.id,
                anchor=anchor,
            )
        for entry in subject.active:
            others = [vectors[other.id] for other in subject.active if other != entry for _ in other.evidence] + new
            lone = entry.support == 1 and entry.id not in touched and entry.history[-1].clip is not None
            if noun:
                doubted = len(others) >= _ESTABLISHED and self._is_outlier(vectors[entry.id], others)
            else:
                doubted = (
                    sum(clip.id > entry.evidence[0].clip for clip in subject.clips if clip.merged) + 1 >= _ESTABLISHED
                )
            if lone and doubted:
                yield Operation(name="RETRACT", entry=entry.id)

    def _refines(self, anchor: Anchor, entry: Entry, evidence: Floats) -> bool:
        """It says more, and the entry's own pictures bear it out. The wearer's own wording stays."""
        if any(event.clip is None for event in entry.history):
            return False
        new, old = (
            float(evidence @ self._likeness.encoder.embed_phrase(each.descriptor.rstrip(".")))
            for each in (anchor, entry)
        )
        return len(content_words(anchor.descriptor)) > len(content_words(entry.descriptor)) and new >= old

    def _is_outlier(self, vector: Floats, others: list[Floats]) -> bool:
        mean, same = unit(np.sum(others, axis=0)), self._likeness.same
        return bool(vector @ mean < 2 * same - 1 and np.median(np.array(others) @ mean) >= same)
