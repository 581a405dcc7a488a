"""Stage I for a small model: embeddings choose and merge the cues, and the model describes one picture at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from wearbuddy.bank.likeness import Likeness, centred, noun_of
from wearbuddy.language.words import content_words
from wearbuddy.records.subjects import MAX_DESCRIPTOR, Anchor, Clip, CueType, Entry, Merge, Operation, Subject
from wearbuddy.sequences import spread
from wearbuddy.skills.describing import describe
from wearbuddy_models.arrays import Floats, unit
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import WHOLE, Box, LanguageModel, Picture

_VIEWS_PER_CLIP = 4
_PHASES = 5
_LIVE_CROP = 0.6  # of the frame's width and height
_HELD_CROP = 0.4
_BODY = Box(0.2, 0.5, 0.8, 1.0)  # where a head-worn camera sees its wearer's hands, sleeves and lap
_HELD = "an object held in a hand"
_ESTABLISHED = 3  # views that agree, or clips that have passed, before a lone entry is doubted


def wearer_views(frames: Sequence[int], likeness: Likeness, cancel: Cancellation) -> Iterator[tuple[CueType, Picture]]:
    """The parts of a few frames that show their wearer: the body, and anything that is held in a hand."""
    for frame in spread(list(frames), _VIEWS_PER_CLIP):
        yield "appearance", Picture(frame, _BODY)
        vector, box = likeness.focus(Picture(frame), _HELD, cancel)
        if vector @ likeness.encoder.embed_phrase(_HELD) >= likeness.seen:
            yield "owned_object", Picture(frame, centred(box, _HELD_CROP, _HELD_CROP))


def phases(vectors: Sequence[Floats], same: float) -> list[range]:
    """Splits a clip into phases, each a range of places in its frames' `vectors`.

    It joins the most alike neighbours, until few spans are left and each differs from the next.
    """
    spans = [range(place, place + 1) for place in range(len(vectors))]
    while len(spans) > 1:
        means = [unit(np.sum([vectors[place] for place in span], axis=0)) for span in spans]
        alike = [float(first @ second) for first, second in pairwise(means)]
        at = int(np.argmax(alike))
        few_enough = len(spans) <= _PHASES
        all_differ = alike[at] < _same_view(same)
        if few_enough and all_differ:
            break
        spans[at : at + 2] = [range(spans[at].start, spans[at + 1].stop)]
    return spans


def _same_view(same: float) -> float:
    """The similarity from which one picture repeats another: half-way from "the same thing" to identical."""
    return (1 + same) / 2


class ScoredBuilder:
    """Turns a taught clip into operations on the bank. Embeddings decide, and the model only writes descriptors."""

    def __init__(self, model: LanguageModel, likeness: Likeness) -> None:
        self._model = model
        self._likeness = likeness
        self._repeat = _same_view(likeness.same)
        # The clip in hand, and what earlier calls have described of it.
        self._clip = 0
        self._descriptors: dict[Picture, str] = {}

    def build(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Merge | None:
        """Takes the next step towards a clip's merge, and returns None until the last.

        It describes one picture a call, so that a question loses little by interrupting.
        """
        if self._clip != clip.id:
            self._clip = clip.id
            self._descriptors = {}
        anchors = []
        for anchor in self._cues(subject, clip, cancel):
            middle_frame = anchor.frames[len(anchor.frames) // 2]
            picture = Picture(middle_frame, anchor.box)
            if picture not in self._descriptors:
                self._descriptors[picture] = self._describe(subject, picture, cancel)
                return None
            anchors.append(anchor.model_copy(update={"descriptor": self._descriptors[picture]}))
        noun = noun_of(subject, anchors[0].descriptor) if subject.kind in ("object", "person") else None
        signed = [self._likeness.signed(anchor, noun, cancel) for anchor in anchors]
        operations = tuple(self._merge(subject, clip, signed, noun, cancel))
        return Merge(clip=clip.id, operations=operations, cues=len(anchors))

    def _describe(self, subject: Subject, picture: Picture, cancel: Cancellation) -> str:
        is_common_noun = subject.kind == "object" and not subject.name[0].isupper()
        named = subject.name if is_common_noun else ""
        return describe(self._model, picture, cancel, named)[:MAX_DESCRIPTOR]

    def _cues(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Iterator[Anchor]:
        """A clip's cues, as yet without descriptors: its distinct views, and then its phases."""
        encoder = self._likeness.encoder
        kept: list[Floats] = []
        for type_, picture in self._views(subject, clip, cancel):
            vector = encoder.embed_picture(picture, cancel)[0]
            if all(vector @ other < self._repeat for other in kept):
                kept.append(vector)
                yield Anchor(clip=clip.id, type=type_, descriptor="", frames=(picture.frame,), box=picture.box)
        if subject.kind in ("routine", "wearer"):
            vectors = [encoder.embed_picture(Picture(frame), cancel)[0] for frame in clip.frames]
            for span in phases(vectors, self._likeness.same):
                frames = clip.frames[span.start : span.stop]
                position = (span.start + span.stop) / 2 / len(vectors)
                yield Anchor(clip=clip.id, type="behaviour", descriptor="", frames=frames, position=position)

    def _views(self, subject: Subject, clip: Clip, cancel: Cancellation) -> list[tuple[CueType, Picture]]:
        """The pictures in a clip that show what the subject looks like. A routine has none."""
        if subject.kind == "routine":
            return []
        if subject.kind == "wearer":
            return list(wearer_views(clip.frames, self._likeness, cancel))
        type_: CueType = "owned_object" if subject.kind == "object" else "appearance"
        views = []
        for frame in spread(list(clip.frames), _VIEWS_PER_CLIP):
            # A photo is of the thing. A frame of the stream merely has it in view.
            box = WHOLE
            if clip.live:
                _, found = self._likeness.focus(Picture(frame), noun_of(subject), cancel)
                box = centred(found, _LIVE_CROP, _LIVE_CROP)
            views.append((type_, Picture(frame, box)))
        return views

    def _merge(
        self, subject: Subject, clip: Clip, anchors: list[Anchor], noun: str | None, cancel: Cancellation
    ) -> Iterator[Operation]:
        """Adds each cue or joins it to the entry that it repeats, and then retracts the entries that look wrong."""
        vectors = {entry.id: self._likeness.of_entry(entry, noun, cancel) for entry in subject.active}
        new = [self._likeness.of_anchor(anchor, noun, cancel) for anchor in anchors]
        touched: set[str] = set()
        for anchor, vector in zip(anchors, new, strict=True):
            entry = self._repeated_entry(subject, vectors, anchor, vector)
            if entry is None:
                yield Operation(name="ADD", anchor=anchor)
                continue
            touched.add(entry.id)
            refines = self._refines(anchor, entry, vectors[entry.id])
            yield Operation(name="REVISE" if refines else "CONFIRM", entry=entry.id, anchor=anchor)

        for entry in subject.active:
            if entry.support != 1 or entry.id in touched:
                continue
            edited_by_wearer = entry.history[-1].clip is None
            if not edited_by_wearer and self._doubted(entry, subject, clip, vectors, new, noun):
                yield Operation(name="RETRACT", entry=entry.id)

    def _repeated_entry(
        self, subject: Subject, vectors: dict[str, Floats], anchor: Anchor, vector: Floats
    ) -> Entry | None:
        """The entry of a cue's type that is most like its `vector`, if it is alike enough. `vectors` are by entry."""
        # Each view of a thing is an entry, while two executions of a phase are one.
        needed = self._likeness.same if anchor.type == "behaviour" else self._repeat
        alike = {entry.id: float(vectors[entry.id] @ vector) for entry in subject.active if entry.type == anchor.type}
        highest = max([needed, *alike.values()])
        for entry in subject.active:
            if alike.get(entry.id, 0) >= highest:
                return entry
        return None

    def _doubted(
        self,
        entry: Entry,
        subject: Subject,
        clip: Clip,
        vectors: dict[str, Floats],
        new: list[Floats],
        noun: str | None,
    ) -> bool:
        """Whether an entry that was seen only once is probably wrong.

        A view of a thing is, if it is unlike the other views. Any other cue is, if later clips did not repeat it.
        """
        if noun:
            others = []
            for other in subject.active:
                if other != entry:
                    others += [vectors[other.id]] * other.support
            others += new
            return len(others) >= _ESTABLISHED and self._is_outlier(vectors[entry.id], others)
        later_clips = [each for each in subject.clips if each.merged and each.id > entry.evidence[0].clip]
        # A photo shows one step of a routine, so it says nothing against the others.
        telling = [each for each in (*later_clips, clip) if subject.kind != "routine" or len(each.frames) > 1]
        return len(telling) >= _ESTABLISHED

    def _refines(self, anchor: Anchor, entry: Entry, evidence: Floats) -> bool:
        """Whether a cue's descriptor should replace the entry's: it says more, and the entry's pictures bear it out.

        The wearer's own wording stays.
        """
        if any(event.clip is None for event in entry.history):
            return False
        new_fit = self._fit(anchor.descriptor, evidence)
        old_fit = self._fit(entry.descriptor, evidence)
        says_more = len(content_words(anchor.descriptor)) > len(content_words(entry.descriptor))
        return says_more and new_fit >= old_fit

    def _fit(self, descriptor: str, evidence: Floats) -> float:
        return float(evidence @ self._likeness.encoder.embed_phrase(descriptor.rstrip(".")))

    def _is_outlier(self, vector: Floats, others: list[Floats]) -> bool:
        """Whether the `others` agree with each other, while `vector` lies far from them."""
        same = self._likeness.same
        mean = unit(np.sum(others, axis=0))
        far_off = vector @ mean < 2 * same - 1  # twice as far from identical as `same` is
        others_agree = np.median(np.array(others) @ mean) >= same
        return bool(far_off and others_agree)
