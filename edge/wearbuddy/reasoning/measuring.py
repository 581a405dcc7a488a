"""Answers that are measured from the detector's boxes: how many, on which side, which is nearer, and beside what."""

import math
from dataclasses import dataclass, replace

from wearbuddy.language.layout import Side, WhichIsNearer, WhichSide
from wearbuddy.language.numbers import say_number
from wearbuddy.language.plan import Plan
from wearbuddy.language.words import content_words, singular
from wearbuddy.reasoning.findings import Findings
from wearbuddy.records.answers import Cue
from wearbuddy.search.finder import Finder, Spot
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import WHOLE, Box, Picture

LANDMARKS = (
    "sofa", "armchair", "bed", "table", "desk", "shelf", "cabinet", "window", "door", "stairs", "television",
    "computer", "lamp", "plant", "sink", "stove", "fridge", "microwave", "coffee maker", "washing machine", "toilet",
)  # fmt: skip
_BESIDE = 0.1  # of the frame, between two boxes
_OVERLAPS = 0.5  # of the larger box: the two are one thing under two names
_PERHAPS = 1.5  # logits below a plain box. A question that names a thing takes it to be there.


@dataclass(frozen=True)
class Measuring:
    finder: Finder

    def answer(self, plan: Plan, findings: Findings, cancel: Cancellation) -> Findings:
        """The findings with a statement, if boxes answer the question. Otherwise they are left to a model."""
        picture = Picture(findings.sightings[0].frame.id)
        if plan.counts:
            return self._count(plan, findings, picture, cancel)
        if isinstance(plan.layout, WhichIsNearer):
            return self._nearer(plan.layout, findings, picture, cancel)
        if isinstance(plan.layout, WhichSide) and plan.layout.more:
            return self._side_with_more(plan.thing.name, findings, picture, cancel)
        if isinstance(plan.layout, WhichSide):
            return self._side(plan.thing.name, plan.layout.of, findings, picture, cancel)
        return findings

    def landmark(self, thing: str, box: Box, picture: Picture, cancel: Cancellation) -> str:
        """The plainest piece of furniture beside a thing's box, or ""."""
        own = set(map(singular, content_words(thing)))
        spots = {name: self.finder.spot(name, picture, cancel) for name in LANDMARKS if own.isdisjoint(name.split())}
        beside = [name for name, spot in spots.items() if self.finder.margin(spot) >= 0 and _is_beside(spot.box, box)]
        return max(beside, key=lambda name: spots[name].logit, default="")

    def _count(self, plan: Plan, findings: Findings, picture: Picture, cancel: Cancellation) -> Findings:
        boxes = self.finder.each(plan.thing.name, picture, cancel)
        counted = [box for box in boxes if plan.side in (None, _side_of(box))]
        if not counted:
            return findings
        stated = self._stated(findings, f"I count {say_number(len(counted))}.", counted)
        return replace(stated, signs=stated.signs | {"crowd": math.log(len(boxes))})

    def _side(self, thing: str, other: str, findings: Findings, picture: Picture, cancel: Cancellation) -> Findings:
        spots = [self.finder.spot(name, picture, cancel) for name in filter(None, (thing, other))]
        if not self._are_there(spots):
            return findings
        if other:
            statement = f"To the {_side_of(spots[0].box, spots[1].box)} of the {other}."
        else:
            statement = f"On your {_side_of(spots[0].box)}."
        return self._stated(findings, statement, [spot.box for spot in spots])

    def _side_with_more(self, thing: str, findings: Findings, picture: Picture, cancel: Cancellation) -> Findings:
        boxes = self.finder.each(thing, picture, cancel)
        sides = [_side_of(box) for box in boxes]
        if sides.count("left") == sides.count("right"):
            return findings
        statement = f"There are more on your {max(sides, key=sides.count)}."
        return self._stated(findings, statement, boxes)

    def _nearer(self, asked: WhichIsNearer, findings: Findings, picture: Picture, cancel: Cancellation) -> Findings:
        """Seen from a head, what stands lower in the view is nearer."""
        spots = [self.finder.spot(name, picture, cancel) for name in asked.names]
        boxes = [spot.box for spot in spots]
        if not self._are_there(spots) or len(set(boxes)) < len(boxes):
            return findings
        choose = min if asked.farther else max
        option = asked.options[boxes.index(choose(boxes, key=lambda box: box.y1))]
        return self._stated(findings, f"{option[0].upper()}{option[1:]}.", boxes)

    def _are_there(self, spots: list[Spot]) -> bool:
        return all(self.finder.margin(spot) >= -_PERHAPS for spot in spots)

    def _stated(self, findings: Findings, statement: str, boxes: list[Box]) -> Findings:
        return replace(
            findings,
            statement=statement,
            cues=[*findings.cues, *(Cue(kind="described", box=box, source="detected") for box in boxes)],
            signs=findings.signs | {"boxes": 1.0},
        )


def _side_of(box: Box, other: Box = WHOLE) -> Side:
    return "left" if box.x0 + box.x1 < other.x0 + other.x1 else "right"


def _is_beside(first: Box, second: Box) -> bool:
    gap = max(first.x0 - second.x1, second.x0 - first.x1, first.y0 - second.y1, second.y0 - first.y1)
    return gap <= _BESIDE and first.common_area(second) < _OVERLAPS * max(first.area, second.area)
