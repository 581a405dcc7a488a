"""Where the wearer was, and what they were doing there, from stored vectors. No language model has a part.

A place goes by the name that the wearer gave it, or else by its kind. A name is an ordinary note, such as "this is
the office", so it is listed, exported and forgotten as one. It holds for every stay at that place, and for any
moment that looks like the one in which the note was made.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wearbuddy.language.words import FUNCTION_WORDS, ROOMS, expand, mentions, singular
from wearbuddy.perception.perception import Encoder
from wearbuddy.records.memories import Note
from wearbuddy.search.resting import landmarks_for
from wearbuddy.search.sighting import SAME_SCENE, are_during
from wearbuddy.sequences import spread
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.stay_rows import PASSING_SECONDS, Stay, description_of, visits_among
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats, unit

if TYPE_CHECKING:  # it loads numba
    from wearbuddy.search.tiers import Tiers

_NAMING = (
    r"(?i)(?:this (?:room|place) is called|call this (?:room|place)|"
    r"(?P<of_anything>this (?:room |place )?is|(?:i am|we are) (?:in|at)))"
    r" (?P<name>(?:(?:the|my|our) )?(?:[\w'-]+ ){0,2}?(?P<head>[\w'-]+))(?: now)?[.!]*"
)
_SCENE_SECONDS = 20.0  # each way from a frame
_SCENE_SAMPLE = 12
_CARRIES_ON_SECONDS = 240.0  # more than the survey lags behind
# In multiples of a cluster's radius.
ELSEWHERE = 2.5  # between the looks of two stretches, of which one follows the other
_BACK_THERE = 0.4  # between those of two visits. Two kitchens can be 0.5 apart, and a wrong name is worse than none.
_THE_SCENE_AGAIN = 1.5  # between the likest frames of two scenes
_PERHAPS_THERE = 2.6  # for one frame, of a place that the question names

# What the encoder is asked, and how the wearer is told.
PLACES = {
    "a kitchen": "in the kitchen",
    "a living room": "in the living room",
    "a dining room": "in the dining room",
    "a bedroom": "in the bedroom",
    "a bathroom": "in the bathroom",
    "a hallway": "in the hallway",
    "a staircase": "on the stairs",
    "a laundry room": "in the laundry room",
    "a garage workshop": "in the workshop",
    "an office": "in the office",
    "a library": "in a library",
    "a gym": "in a gym",
    "the inside of a store": "in a shop",
    "a restaurant": "in a restaurant",
    "a train station": "at a station",
    "the inside of a car": "in a car",
    "the inside of a bus or train": "on a bus or train",
    "a city street": "in the street",
    "a parking lot": "in a car park",
    "a garden": "in a garden",
    "a park or the countryside": "outdoors",
    # Any bare room looks like these, so they only keep it from being called something else.
    "a classroom": "",
    "a hospital": "",
}
_ACTIVITIES = {
    "hands preparing food": "preparing food",
    "hands washing dishes": "washing up",
    "eating a meal": "eating",
    "hands using a smartphone": "using a phone",
    "typing on a computer": "using a computer",
    "reading a book or papers": "reading",
    "watching television": "watching television",
    "people sitting together and talking": "with other people",
    "cleaning with a mop or cloth": "cleaning",
    "folding or ironing clothes": "doing laundry",
    "shopping from shelves": "shopping",
    "hands working with tools": "working with tools",
    "gardening": "gardening",
    "hands on a steering wheel": "driving",
    "riding a bicycle": "cycling",
    "walking a dog": "walking a dog",
    "playing cards or a board game": "playing a game",
}
# In multiples of the threshold for "seen".
_A_PLACE = 0.55
_AN_ACTIVITY = 1.55
_LEAST_LEAD = 0.4
_A_LANDMARK = 1.5
_LANDMARK_SHARE = 0.08  # of a stay's frames


class Place(NamedTuple):
    """Such as "in the office", or "". `note` is the one that named it, if any did. `room` is its kind."""

    said: str
    room: str = ""
    note: Note | None = None


def with_surroundings(said: str, *parts: str) -> list[str]:
    """Those of the parts, such as "by the sink" and "in the kitchen", that add something to what was said."""
    added: list[str] = []
    for part in filter(None, parts):
        if not mentions(" ".join([said, *added]), singular(part.split()[-1])):
            added.append(part)
    return added


def place_named(text: str) -> str:
    """ "the office" for "this is the office". It is "" for "this is the charger", which names no place."""
    found = re.fullmatch(_NAMING, expand(text).strip())
    if found is None or (found["of_anything"] and singular(found["head"].lower()) not in ROOMS):
        return ""
    if not FUNCTION_WORDS.isdisjoint(re.sub(r"^(the|my|our) ", "", found["name"].lower()).split()):
        return ""
    return re.sub(r"(?i)^(my|our) ", "your ", found["name"])


def was_made_in(note: Note, stays: Sequence[Stay]) -> bool:
    return any(each.walls.start <= note.wall <= each.walls.start + each.seconds for each in stays)


class Places:
    def __init__(self, tiers: "Tiers", store: Tables, encoder: Encoder) -> None:
        self._tiers = tiers
        self._store = store
        self._phrase = cache(encoder.embed_phrase)

    def of(self, frame: FrameRef) -> Place:
        stays = self._store.stays.at_the_place_of(frame.moment)
        scene = self._scene_at(frame)
        namings = self._namings()[::-1]
        distances = {note: min(self._distances(scene, note), default=1.0) for note in namings}
        likest = min(distances, key=distances.__getitem__, default=None)
        is_alike = likest and distances[likest] <= _THE_SCENE_AGAIN * self._tiers.index.calibration.eps
        room = description_of(stays).room or self.kind_of(scene)
        note = likest if is_alike else next((each for each in namings if was_made_in(each, stays)), None)
        return Place(f"in {place_named(note.text)}" if note else room, room, note)

    def times_at(self, frame: FrameRef) -> list[Span]:
        """Every visit to the place of a frame, and the minutes around it, which may not have been surveyed yet."""
        store = self._store
        stays = store.stays.at_the_place_of(frame.moment)
        if not stays:
            lately = store.frames.within(Span(frame.wall - PASSING_SECONDS, frame.wall), recording=frame.recording)
            place = self.known_place(frame, self.look_of(lately))
            stays = store.stays.of_place(place) if place else []
        reach = self._tiers.settings.ring_seconds
        return [*visits_among(stays), Span(frame.wall - min(frame.t, reach), frame.wall + reach)]

    def look_of(self, frames: Sequence[FrameRef]) -> Floats | None:
        """The mean of their whole vectors, if they have any.

        One frame says little of its place, since a sink is more like another sink than like the stove beside it.
        """
        wholes = [views[0] for views in self.views_of(frames).values()]
        return unit(np.mean(wholes, axis=0)) if wholes else None

    def known_place(self, first: FrameRef, look: Floats | None) -> int | None:
        """Where a stretch with that `first` frame was: still in the last place, or back in an earlier one."""
        known = self._store.stays.looks(self._tiers.index.identity)
        if look is None or not known:
            return None
        apart = self.apart(np.array([each.vector for each in known]), look)
        just_before = {
            each.span.end_t: at
            for at, each in enumerate(known)
            if each.span.recording == first.recording and 0 < first.t - each.span.end_t <= _CARRIES_ON_SECONDS
        }
        if just_before and apart[last := just_before[max(just_before)]] <= ELSEWHERE:
            return known[last].place
        return known[int(apart.argmin())].place if apart.min() <= _BACK_THERE else None

    def apart(self, looks: Floats, look: Floats) -> Floats:
        """In multiples of a cluster's radius."""
        return np.asarray((1 - unit(looks) @ unit(look)) / self._tiers.index.calibration.eps, np.float32)

    def naming(self, name: str) -> Note | None:
        """The newest note that gives a place this name."""
        ending = re.compile(rf"(?i)((the|your) )?{re.escape(name)}")
        return next((note for note in reversed(self._namings()) if ending.fullmatch(place_named(note.text))), None)

    def only_in(self, named_by: Note, frames: Sequence[FrameRef]) -> list[FrameRef]:
        """Those of the frames that are of a named place, or look like the moment in which it was named."""
        most = _PERHAPS_THERE * self._tiers.index.calibration.eps
        visits = visits_among(self._store.stays.at_the_place_of(StreamSpan(named_by.recording, named_by.t, named_by.t)))
        judged = zip(frames, self._distances(frames, named_by), are_during(frames, visits), strict=True)
        return [frame for frame, apart, is_there in judged if is_there or apart <= most]

    def kind_of(self, frames: Sequence[FrameRef]) -> str:
        """Such as "in the kitchen", or ""."""
        return self._best(PLACES, _A_PLACE, frames)

    def activity(self, frames: Sequence[FrameRef]) -> str:
        """Such as "washing up", or ""."""
        return self._best(_ACTIVITIES, _AN_ACTIVITY, frames)

    def landmarks_in(self, frames: Sequence[FrameRef], room: str) -> tuple[str, ...]:
        """The fixtures that were often in view, the most often first. A frame counts only for its plainest."""
        names = landmarks_for(room)
        fixtures = np.array(list(map(self._phrase, names))) / self._tiers.index.calibration.seen
        matches = [(views @ fixtures.T).max(axis=0) for views in self.views_of(frames).values()]
        counts = Counter(names[each.argmax()] for each in matches if each.max() >= _A_LANDMARK)
        return tuple(name for name, count in counts.most_common() if count >= max(2, _LANDMARK_SHARE * len(matches)))

    def views_of(self, frames: Sequence[FrameRef]) -> dict[FrameRef, Floats]:
        """For each frame that has this encoder's vectors: that of the whole, and then those of its regions."""
        indexed = self._store.segments.vectors_of([frame.id for frame in frames])
        own = {frame: each.vectors for frame, each in indexed.items() if each.encoder == self._tiers.index.identity}
        return {frame: unit(own[frame.id]) for frame in frames if frame.id in own}

    def _best(self, names: dict[str, str], least: float, frames: Sequence[FrameRef]) -> str:
        """It names nothing unless one of the list matches, and leads the rest."""
        wholes = [views[0] for views in self.views_of(frames).values()]
        if not wholes:
            return ""
        view = np.mean(wholes, axis=0) / self._tiers.index.calibration.seen
        *_, (runner_up, _), (best, name) = sorted((float(self._phrase(each) @ view), names[each]) for each in names)
        return name if best >= least and best - runner_up >= _LEAST_LEAD else ""

    def _scene_at(self, frame: FrameRef) -> list[FrameRef]:
        """A sample of the frames around one that show the same scene, from that one on."""
        span = Span(frame.wall - _SCENE_SECONDS, frame.wall + _SCENE_SECONDS)
        around = [frame, *spread(self._store.frames.within(span, recording=frame.recording), _SCENE_SAMPLE)]
        most = SAME_SCENE * self._tiers.index.calibration.eps
        return [
            frame,
            *(each for each, apart in zip(around, self._tiers.distances(around)[0], strict=True) if 0 < apart <= most),
        ]

    def _namings(self) -> list[Note]:
        return [note for note in self._store.notes.within(Span(), "told") if place_named(note.text)]

    def _distances(self, frames: Sequence[FrameRef], named_by: Note) -> list[float]:
        """From each frame to the likest of those of the note's scene. Ageing may have taken the note's own frame."""
        then = self._store.frames.nearest(
            named_by.wall, Span(named_by.wall - _SCENE_SECONDS, named_by.wall + _SCENE_SECONDS)
        )
        if then is None:
            return [1.0] * len(frames)
        known = self._scene_at(then)
        distances: list[float] = (
            self._tiers.distances([*known, *frames])[len(known) :, : len(known)].min(axis=1).tolist()
        )
        return distances
