"""Where the wearer was, and what they were doing there, from stored vectors. No language model has a part.

A place goes by the name that the wearer gave it, or else by its kind. A name is an ordinary note, such as "this is
the office", so it is listed, exported and forgotten as one. It holds for every stay at that place, and for any
moment that looks like the one in which the note was made.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wearbuddy.language.words import FUNCTION_WORDS, ROOMS, expand, mentions, singular
from wearbuddy.perception.perception import Encoder
from wearbuddy.records.memories import Note
from wearbuddy.search.resting import LANDMARKS
from wearbuddy.search.sighting import SAME_SCENE, is_during
from wearbuddy.search.stays import Stays, description_of, visits_among
from wearbuddy.sequences import spread
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span, StreamSpan
from wearbuddy.store.stay_rows import Stay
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
# In multiples of a cluster's radius.
_A_RETURN = 1.5  # between the likest frames of two scenes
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
    """Such as "in the office", or "". `note` is the one that named it, if any did."""

    said: str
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
        self._encoder = encoder
        self._phrases: dict[str, Floats] = {}
        self.stays = Stays(store, tiers.index)

    def of(self, frame: FrameRef) -> Place:
        stay = self._store.stays.at(frame.moment)
        stays = self._store.stays.of_place(stay.place) if stay else []
        scene = self._scene_at(frame)
        namings = self._namings()[::-1]
        distances = {note: min(self._distances(scene, note), default=1.0) for note in namings}
        likest = min(distances, key=distances.__getitem__, default=None)
        is_alike = likest and distances[likest] <= _A_RETURN * self._tiers.index.calibration.eps
        if note := likest if is_alike else next((each for each in namings if was_made_in(each, stays)), None):
            return Place(f"in {place_named(note.text)}", note)
        return Place(description_of(stays).room or self.kind_of(scene))

    def times_at(self, frame: FrameRef) -> list[Span]:
        """Every visit to the place of a frame, and the minutes around it, which may not have been surveyed yet."""
        reach = self._tiers.settings.ring_seconds
        began = frame.wall - frame.t
        around = Span(max(began, frame.wall - reach), frame.wall + reach)
        return [*visits_among(self.stays.at_the_place_of(frame)), around]

    def naming(self, name: str) -> Note | None:
        """The newest note that gives a place this name."""
        ending = re.compile(rf"(?i)((the|your) )?{re.escape(name)}")
        return next((note for note in reversed(self._namings()) if ending.fullmatch(place_named(note.text))), None)

    def only_in(self, named_by: Note, frames: Sequence[FrameRef]) -> list[FrameRef]:
        """Those of the frames that are of a named place, or look like the moment in which it was named."""
        most = _PERHAPS_THERE * self._tiers.index.calibration.eps
        stay = self._store.stays.at(StreamSpan(named_by.recording, named_by.t, named_by.t))
        visits = visits_among(self._store.stays.of_place(stay.place)) if stay else []
        distances = zip(frames, self._distances(frames, named_by), strict=True)
        return [frame for frame, apart in distances if apart <= most or is_during(frame, visits)]

    def kind_of(self, frames: Sequence[FrameRef]) -> str:
        """Such as "in the kitchen", or ""."""
        return self._best(PLACES, _A_PLACE, frames)

    def activity(self, frames: Sequence[FrameRef]) -> str:
        """Such as "washing up", or ""."""
        return self._best(_ACTIVITIES, _AN_ACTIVITY, frames)

    def landmarks_in(self, frames: Sequence[FrameRef]) -> tuple[str, ...]:
        """The fixtures that were often in view, the most often first. A frame counts only for its plainest."""
        fixtures = np.array(list(map(self._phrase, LANDMARKS))) / self._tiers.index.calibration.seen
        matches = [(views @ fixtures.T).max(axis=0) for views in self._views(frames)]
        counts = Counter(LANDMARKS[each.argmax()] for each in matches if each.max() >= _A_LANDMARK)
        return tuple(name for name, count in counts.most_common() if count >= max(2, _LANDMARK_SHARE * len(matches)))

    def _views(self, frames: Sequence[FrameRef]) -> list[Floats]:
        """For each frame that has this encoder's vectors: that of the whole, and then those of its regions."""
        indexed = self._store.segments.vectors_of([frame.id for frame in frames]).values()
        return [unit(each.vectors) for each in indexed if each.encoder == self._tiers.index.identity]

    def _phrase(self, phrase: str) -> Floats:
        if phrase not in self._phrases:
            self._phrases[phrase] = self._encoder.embed_phrase(phrase)
        return self._phrases[phrase]

    def _best(self, names: dict[str, str], least: float, frames: Sequence[FrameRef]) -> str:
        """It names nothing unless one of the list matches, and leads the rest."""
        wholes = [views[0] for views in self._views(frames)]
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
