"""Routes that list the places that the wearer has been in, and where the taught things were left."""

from collections import defaultdict
from collections.abc import Sequence

from fastapi import APIRouter

from wearbuddy.records.memories import KnownPlace, LeftThing, Note, Shot
from wearbuddy.search.places import place_named, was_made_in
from wearbuddy.search.timeline import shot_at
from wearbuddy.store.spans import Span
from wearbuddy.store.stay_rows import PASSING_SECONDS, Stay, description_of, visits_among
from wearbuddy.store.tables import Tables
from wearbuddy.store.thing_rows import Whereabouts

_NEAR_SECONDS = 20.0  # ageing may have thinned out the frame of the moment itself
_UNNAMED = 12


def place_routes(store: Tables) -> APIRouter:
    router = APIRouter(tags=["memory"])

    def shot_near(wall: float) -> Shot | None:
        return shot_at(store.frames, wall, None, Span(wall - _NEAR_SECONDS, wall + _NEAR_SECONDS))

    def left(seen: Whereabouts) -> LeftThing:
        shot = shot_at(store.frames, seen.wall, None, Span(seen.wall, seen.until_wall))
        box = seen.box if shot and shot.frame == seen.frame else None
        facts = seen.model_dump(include={"subject", "place", "held", "put_down"})
        return LeftThing(**facts, wall=seen.until_wall, shot=shot, box=box)

    def known(stays: Sequence[Stay], note: Note | None = None) -> KnownPlace:
        visits = visits_among(stays)
        named = [note.wall] if note else []
        return KnownPlace(
            name=place_named(note.text) if note else "",
            note=note.id if note else None,
            **description_of(stays)._asdict(),
            visits=max(len(visits), 1),
            wall=max([*named, *(visit.end for visit in visits)]),
            shot=shot_near(named[0] if named else sum(stays[-1].walls) / 2),
        )

    @router.get("/places")
    def places() -> list[KnownPlace]:
        """Each name once, by the newest note that gives it. Then the other places in which most time was spent."""
        by_place = defaultdict(list)
        for stay in store.stays.all():
            by_place[stay.place].append(stay)
        notes = {name.lower(): note for note in store.notes.within(Span(), "told") if (name := place_named(note.text))}
        named = {
            note: next((place for place, stays in by_place.items() if was_made_in(note, stays)), None)
            for note in notes.values()
        }
        seconds = {place: sum(stay.seconds for stay in stays) for place, stays in by_place.items()}
        others = [place for place in by_place if place not in named.values() and seconds[place] > PASSING_SECONDS]
        longest = sorted(others, key=seconds.__getitem__, reverse=True)[:_UNNAMED]
        return [
            *(known(by_place[place] if place else [], note) for note, place in named.items()),
            *(known(by_place[place]) for place in longest),
        ]

    @router.get("/whereabouts")
    def whereabouts() -> list[LeftThing]:
        """Where each taught thing was last seen. The newest is first."""
        last = {seen.subject: seen for seen in store.whereabouts.all()}
        return sorted(map(left, last.values()), key=lambda thing: -thing.wall)

    return router
