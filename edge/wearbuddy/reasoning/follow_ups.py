"""Finds the exchange that a question follows up, and rewrites the question to stand alone."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from wearbuddy.engines.engine import Commission, Engine
from wearbuddy.engines.jobs import RephraseJob
from wearbuddy.language.parse import Parse
from wearbuddy.language.reference import Anaphor
from wearbuddy.language.words import content_words
from wearbuddy.reasoning.question_filter import OLDER, RECENT, find_base, pair_of
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.skills.decisions import Decisions
from wearbuddy.store.history import Exchange
from wearbuddy.store.tables import Tables
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.prompt import Picture


class Resolved(NamedTuple):
    """`tell_base` says that the rewritten question does not carry all that the answerer needs of `base`."""

    rephrased: str
    base: Exchange | None = None
    tell_base: bool = False


@dataclass(frozen=True)
class FollowUps:
    decisions: Decisions
    engine: Engine
    store: Tables
    timer: Timer

    def resolve(self, parse: Parse, inquiry: Inquiry, commission: Commission) -> Resolved:
        if parse.kind == "heard" and Anaphor.of(parse).personal:  # "she" is whoever spoke
            return Resolved(parse.request)
        base = self.base_of(parse.request, inquiry, commission)
        if base is None:
            return Resolved(parse.request)
        if parse.kind == "read" and base not in self.store.history.newest_questions(1):  # "read that" means the view
            return Resolved(parse.request)
        return self.rephrase(parse.request, base, commission)

    def base_of(self, question: str, inquiry: Inquiry, commission: Commission) -> Exchange | None:
        with self.timer.span("filter"):
            recent = self.store.history.newest_questions(RECENT)
            older = partial(self.store.history.older, content_words(question), RECENT, OLDER)
            view = None if inquiry.lacking else Picture(inquiry.now.id)
            return find_base(question, recent, older, pair_of, self.decisions, view, commission.cancel)

    def rephrase(self, question: str, base: Exchange, commission: Commission) -> Resolved:
        with self.timer.span("rephrase"):
            rephrased = self.engine.run(RephraseJob(question=question, base=pair_of(base)), commission)
        return Resolved(rephrased, base, tell_base=base.correction is not None)
