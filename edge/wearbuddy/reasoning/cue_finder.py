"""Ego-cues: where the wearer was looking and where their hands were, which pick the region that "this" means."""

from dataclasses import dataclass

from wearbuddy.language.plan import Plan
from wearbuddy.perception.perception import Encoders
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.answers import Cue
from wearbuddy.search.finder import Finder
from wearbuddy.search.sighting import Sighting
from wearbuddy.search.tiers import Tiers
from wearbuddy.skills.pointing import point
from wearbuddy.store.frames import FrameRef
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import WHOLE, Box, LanguageModel, Picture

_CROP = 0.55  # of the frame's side: a guess needs room for error
_MEASURED_CROP = 0.4
_A_PART = 0.6  # of the best region's match
_HANDS = "hands holding something"
_HAND = "a hand"
_CENTRE = Box(0.5, 0.5, 0.5, 0.5)
_WITHIN_REACH = Box(0.25, 0.45, 0.75, 0.85)  # where a head-worn camera usually sees the hands


@dataclass(frozen=True)
class Attention:
    """`boxes` are the parts of the view to show a model, in order."""

    cues: list[Cue]
    boxes: list[Box]


@dataclass(frozen=True)
class CueFinder:
    """`pointer` is a language model that can point. Without one, the `finder` looks, or else the index's regions."""

    encoder: Encoders
    tiers: Tiers
    finder: Finder | None
    pointer: LanguageModel | None
    seen_above: float
    timer: Timer

    def attention(self, inquiry: Inquiry, plan: Plan, cancel: Cancellation, *, roughly: bool = False) -> Attention:
        """What the wearer attends to in the present view. Asked `roughly`, it does not wait for the detector."""
        frame = inquiry.now
        with self.timer.span("cues"):
            if self.pointer and not frame.gaze:
                target, hands = point(self.pointer, Picture(frame.id), inquiry.question.question, cancel)
            elif self.would_detect(inquiry, plan) and not roughly:
                target = self._detect(plan.thing.name, frame, cancel) if plan.thing.name else None
                hands = self._detect(_HAND, frame, cancel)
            else:
                target = self._locate(plan.thing.name, frame) if plan.thing.name else None
                hands = self._locate(_HANDS, frame)
        cues = _cues(frame, target, hands)
        measured = gazed_at(frame)
        if measured:  # what the wearer is known to look at is all that "this" can mean
            return Attention(cues, [measured])
        handled = hands if plan.handled else None
        focus = (target or handled) if self.pointer else (handled or target)
        return Attention(cues, [WHOLE, _around(focus)] if focus else [WHOLE])

    def would_detect(self, inquiry: Inquiry, plan: Plan) -> bool:
        """Whether the detector's boxes would be of any use."""
        is_known_otherwise = self.pointer or inquiry.now.gaze
        return bool(self.finder and (plan.handled or plan.thing.name) and not is_known_otherwise)

    def gaze_in(self, frame: FrameRef) -> Box | None:
        """Where the wearer was measured to look, as a box with no size."""
        return Box(*frame.gaze, *frame.gaze) if frame.gaze else None

    def close_ups(self, sighting: Sighting) -> list[Picture]:
        """A closer look at where a thing was found."""
        return [Picture(sighting.frame.id, _around(sighting.box))]

    def parts_with(self, phrase: str, frame: FrameRef) -> list[Box]:
        """The regions of a frame that show some of a thing. None do unless it is plainly there."""
        matches = self.tiers.region_matches(frame, self.encoder.probe(phrase))
        best = max(matches.values(), default=0.0)
        return [box for box, match in matches.items() if best >= self.seen_above and match >= _A_PART * best]

    def _detect(self, name: str, frame: FrameRef, cancel: Cancellation) -> Box | None:
        assert self.finder is not None
        return self.finder.locate(name, Picture(frame.id), cancel) or self._locate(name, frame)

    def _locate(self, phrase: str, frame: FrameRef) -> Box | None:
        sighting = self.tiers.look_at(frame, self.encoder.probe(phrase), frame)
        return sighting.box if sighting.match >= self.seen_above / 2 else None


def gazed_at(frame: FrameRef) -> Box | None:
    """The crop around a frame's measured gaze, if it has one."""
    return _around(Box(*frame.gaze, *frame.gaze), _MEASURED_CROP) if frame.gaze else None


def _cues(frame: FrameRef, target: Box | None, hands: Box | None) -> list[Cue]:
    if frame.gaze:
        cues = [Cue(kind="gaze", box=Box(*frame.gaze, *frame.gaze), source="measured")]
    else:
        cues = [Cue(kind="gaze", box=_CENTRE, source="assumed")]
    if hands:
        cues.append(Cue(kind="hands", box=hands, source="detected"))
    else:
        cues.append(Cue(kind="hands", box=_WITHIN_REACH, source="assumed"))
    if target:
        cues.append(Cue(kind="described", box=target, source="detected"))
    return cues


def _around(box: Box, least_side: float = _CROP) -> Box:
    """A crop of at least `least_side`, centred on `box` as far as the frame allows."""
    side = min(1.0, max(least_side, box.x1 - box.x0, box.y1 - box.y0))

    def start(low: float, high: float) -> float:
        on_grid = round((low + high - side) * 10) / 20  # so that crops repeat, and their tokens are cached
        return min(max(on_grid, 0.0), 1 - side)

    x = start(box.x0, box.x1)
    y = start(box.y0, box.y1)
    return Box(*(round(edge, 3) for edge in (x, y, x + side, y + side)))
