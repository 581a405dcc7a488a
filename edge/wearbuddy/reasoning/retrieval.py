"""Chooses the frames in which to look for an answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from wearbuddy.english.intent import Intent, read_intent
from wearbuddy.english.when import When
from wearbuddy.english.words import content_words
from wearbuddy.memory.entries import FrameRef, Span
from wearbuddy.memory.tiers import APART_SECONDS, Sighting, Tiers, distinct
from wearbuddy.reasoning.protocols import Encoder
from wearbuddy.records import Found
from wearbuddy_models.arrays import Floats
from wearbuddy_models.prompt import WHOLE

CANDIDATES = 3
_AS_GOOD = 0.85  # of the best score: still a sighting, when the first or the last is wanted
_RUNNER_UP = 0.4  # of the best match: below it, a frame shows something else
_IN_VIEW = 0.7
_SAME_VISIT_SECONDS = 5.0
_BASE_BONUS = 1.15
_KEYFRAME_BONUS = 0.02  # it is sharp, and the model has probably read it already
_EVENT_SECONDS = 8.0


class Retriever:
    def __init__(self, encoder: Encoder, tiers: Tiers) -> None:
        self._encoder, self._tiers = encoder, tiers

    def retrieve(self, intent: Intent, when: When, now: FrameRef, base: FrameRef | None) -> list[Sighting]:
        """Best first. `base` is the frame behind the exchange that the question follows up."""
        span = self.span(when, now)
        if not intent.subject:
            return self._by_time(when, span, now, base)
        subject = self._encoder.embed_phrase(intent.subject)
        query = self._query(intent, subject)
        found = self._tiers.search(query, content_words(intent.setting), now, span)

        def favoured(each: Sighting) -> Sighting:
            followed = base is not None and when.order != "last" and _near(each.frame, base, APART_SECONDS)
            return replace(each, score=each.score * _BASE_BONUS) if followed else each

        if not (found := sorted(map(favoured, found), key=lambda each: -each.score)):
            return []
        top = found[0].score
        found.insert(0, max(_at_the_end(found, last=when.order == "last") if when.order else found, key=_preference))
        if intent.source == "either" and (present := self._tiers.look_at(now, query, now)).score >= _IN_VIEW * top:
            found.insert(0, present)

        def match(sighting: Sighting) -> float:
            """Only the thing itself shows that it was seen, not its surroundings. A neighbour may show it best."""
            moment = (each.frame for each in found if _near(each.frame, sighting.frame, APART_SECONDS))
            return max(self._tiers.look_at(frame, subject, now).match for frame in moment)

        best = [replace(each, match=match(each)) for each in distinct(self._tiers.without_repeats(found), CANDIDATES)]
        return best[:1] + [each for each in best[1:] if each.match >= _RUNNER_UP * best[0].match]

    def span(self, when: When, now: FrameRef) -> Span:
        span = Span(*when.period) if when.period else Span()
        event = read_intent(f"I {when.event}" if not when.event.lower().startswith(("i ", "we ")) else when.event)
        if not event.subject:
            return span
        query = self._query(
            replace(event, setting=" ".join(when.event.split()[1:])), self._encoder.embed_phrase(event.subject)
        )
        found = self._tiers.search(query, content_words(when.event), now, span)
        if not found:
            return span
        moment = found[0].frame.wall
        if when.relation == "before":
            return Span(span.start, moment - APART_SECONDS)
        if when.relation == "after":
            return Span(moment + APART_SECONDS, span.end)
        return Span(moment - _EVENT_SECONDS, moment + _EVENT_SECONDS)

    def _query(self, intent: Intent, subject: Floats) -> Floats:
        if intent.setting == intent.subject:
            return subject
        return (subject + self._encoder.embed_phrase(intent.setting)) / 2

    def _by_time(self, when: When, span: Span, now: FrameRef, base: FrameRef | None) -> list[Sighting]:
        """With nothing to look for, the time alone names the frame."""
        span = Span(span.start, min(span.end, now.wall))
        if when.order == "first" or when.relation == "after":
            target = span.start
        elif when.period and not when.order and not when.relation:
            target = sum(when.period) / 2
        else:
            target = base.wall if base and not when.relation else span.end
        frame = self._tiers.nearest(target, span, now)
        return [Sighting(frame, self._tiers.tier_of(frame, now), 0.0, WHOLE)] if frame else []


def search_frames(
    embed_phrase: Callable[[str], Floats], tiers: Tiers, text: str, now: FrameRef | None, span: Span, limit: int
) -> list[Found]:
    """For a person who searches, not a question."""
    found = tiers.search(embed_phrase(text), content_words(text), now, span) if now else []
    return [
        Found(t=each.frame.t, tier=each.tier, frame=each.frame.id, wall=each.frame.wall, box=each.box, score=each.score)
        for each in distinct(found, limit)
    ]


def _near(first: FrameRef, second: FrameRef, seconds: float) -> bool:
    return abs(first.wall - second.wall) <= seconds


def _preference(sighting: Sighting) -> float:
    """For the one frame that the model is shown. Whether the thing was in view is for the score alone to say."""
    return sighting.score + _KEYFRAME_BONUS * sighting.frame.keyframe


def _at_the_end(found: Sequence[Sighting], *, last: bool) -> list[Sighting]:
    """The frames from the last, or the first, time that the thing was in view."""
    good = [each for each in found if each.score >= found[0].score - (1 - _AS_GOOD) * abs(found[0].score)]
    end = (max if last else min)(good, key=lambda each: each.frame.wall)
    return [each for each in good if _near(each.frame, end.frame, _SAME_VISIT_SECONDS)]
