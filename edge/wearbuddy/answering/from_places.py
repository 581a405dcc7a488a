"""Says where a thing was last seen, or where the wearer is. No language model has a part."""

from dataclasses import replace

from wearbuddy.answering.phrase import signs_of_a_search
from wearbuddy.drafts import Draft
from wearbuddy.evidence.gather import Gathered
from wearbuddy.evidence.notes import evidence_of
from wearbuddy.host.runner import Caller
from wearbuddy.search.places import Place
from wearbuddy.search.sighting import Sighting


def from_its_resting_place(evidence: Gathered, caller: Caller) -> Draft | None:
    """ "On the counter, left of the kettle, in the kitchen." None unless it was seen, and on something known."""
    query = evidence.query
    sources = evidence.sources
    context = evidence.context
    is_of_a_thing = query.checkable and not query.thing.is_an_action
    if not (query.where and is_of_a_thing) or query.layout or context.question.choices:
        return None
    found = evidence.seen.confirmed
    if not found:
        return None
    with sources.timer.span("retrieval"):
        place = sources.places.of(found[0].frame)
        resting = sources.resting.of(query.thing.name, found[0], place.room)
    if not resting.surface:
        return None
    where = ", ".join(filter(None, (resting.surface, resting.neighbour, place.said)))
    is_in_view = found[0].frame == context.now and not context.stale
    draft = Draft(
        found,
        statement=f"It is in view, {where}." if is_in_view else f"{where[0].upper()}{where[1:]}.",
        drew_on=evidence.bounds.drew_on,
        signs={"resting": 1.0, "surface": resting.match, "surface_lead": resting.lead} | signs_of_a_search(evidence),
        says_when=is_in_view,
        then=evidence.boxed,
    )
    return resting_on(draft, [place], evidence)


def from_the_name_of_the_place(evidence: Gathered, caller: Caller) -> Draft | None:
    """For "where am I?", in a place that the wearer has named."""
    now = evidence.context.now
    place = evidence.sources.places.of(now) if evidence.query.of_the_wearers_place else Place("")
    if place.note is None or evidence.context.question.choices:
        return None
    draft = Draft([Sighting(now, "active")], statement=f"You are {place.said}.", signs={"named_place": 1.0})
    return resting_on(draft, [place], evidence)


def resting_on(draft: Draft, places: list[Place], evidence: Gathered) -> Draft:
    """A reply that repeats the name of a place goes with the note that gave it."""
    store = evidence.sources.store
    notes = list(dict.fromkeys(place.note for place in places if place.note))
    words = (*draft.words_at_hand, *(evidence_of(note, store) for note in notes))
    return replace(draft, words_at_hand=words).drawing_on(store.notes.drew_on(notes))
