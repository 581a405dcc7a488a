"""What the wearer said of earlier answers to the same question."""

from dataclasses import dataclass

from wearbuddy.language import words
from wearbuddy.language.plan import Plan
from wearbuddy.language.spoken import sounds_of
from wearbuddy.search.tiers import Tiers
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.history import Exchange
from wearbuddy.store.tables import Tables

_ALSO_TELLING = (
    words.QUESTION_WORDS
    | (words.PREPOSITIONS - {"of", "to", "for", "about"})
    | frozenset("his her their first before after today yesterday say not".split())
)
# All that tells "What is this?" from "What can you do?" and "What did I do?".
_TELLING_WHEN_ALONE = words.PRONOUNS | words.MODALS | words.DO | words.DEMONSTRATIVES
_THE_SAME_POINTER = {"that": "this", "it": "this", "those": "these"}


@dataclass(frozen=True)
class Corrections:
    store: Tables
    tiers: Tiers

    def doubted(self, plan: Plan) -> list[FrameRef]:
        """The frames from which this question, or the one that it follows up, was answered wrongly."""
        marked = self.marked_wrong(plan)
        if plan.base and plan.base.marked_wrong and not plan.base.correction:
            marked.append(plan.base)
        return [frame for exchange in marked if (frame := self._frame_behind(exchange))]

    def standing(self, plan: Plan, seen: FrameRef | None) -> Exchange | None:
        """The corrected exchange that answers this question, unless the frame `seen` shows something newer."""
        corrected = [exchange for exchange in self.marked_wrong(plan) if exchange.correction]
        if not corrected:
            return None
        latest = corrected[-1]
        behind = self._frame_behind(latest)
        if seen is None or (behind and self.tiers.same_view(seen, behind)):
            return latest
        is_news = plan.kind == "look" or seen.wall > latest.wall
        return None if is_news else latest

    def marked_wrong(self, plan: Plan) -> list[Exchange]:
        """The exchanges in which this question was answered wrongly, oldest first."""
        asked = _gist(plan.rephrased)
        return [each for each in self.store.history.marked_wrong() if asked in map(_gist, _wordings(each))]

    def _frame_behind(self, exchange: Exchange) -> FrameRef | None:
        seen = [evidence.frame for evidence in exchange.answer.evidence if evidence.source == "seen"]
        return next(self.store.frames.kept(seen[:1]), None)


def _wordings(exchange: Exchange) -> list[str]:
    """A capable model rewrites even a question that follows up nothing, and it may be asked again as it was."""
    answer = exchange.answer
    return [answer.rephrased, answer.question] if answer.base is None else [answer.rephrased]


def _gist(question: str) -> frozenset[str]:
    """The same for "Where did I leave my mug?" and "where's the mug", and for "colour" and "color"."""
    sounds = sounds_of(question)
    telling = {words.singular(word).replace("our", "or") for word in words.content_words(" ".join(sounds))}
    if not telling:
        telling = {_THE_SAME_POINTER.get(sound, sound) for sound in sounds if sound in _TELLING_WHEN_ALONE}
    return frozenset(telling | _ALSO_TELLING.intersection(sounds))
