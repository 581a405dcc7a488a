"""The paper's ablations of the bank's Stage II: a judge that sees none of the entries' pictures, or all of them."""

from typing import Literal

import numpy as np

from wearbuddy.bank.prompted_judge import PromptedJudge
from wearbuddy.bank.queries import BankQuery, Judge, Judgement
from wearbuddy.bank.scored_judge import EXPLAINED, ScoredJudge
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

_DESCRIBED = 2.0  # times the score for "seen": a whole descriptor fits


def ablated(judge: Judge, evidence: Literal["requested", "none", "all"]) -> Judge:
    """A judge like `judge` that looks at the given share of the evidence. "requested" is what the product does."""
    if evidence == "requested":
        return judge
    if isinstance(judge, PromptedJudge):
        if evidence == "none":
            return _PromptedDescriptorsOnly(judge.model)
        return _PromptedAllEvidence(judge.model)
    if isinstance(judge, ScoredJudge):
        if evidence == "none":
            return _ScoredDescriptorsOnly(judge)
        return judge  # it has no triage to leave out
    raise TypeError(f"There is no ablation of {type(judge).__name__}.")


class _PromptedDescriptorsOnly(PromptedJudge):
    """Asks once, with no entry's pictures, and so accepts a yes that rests on words alone."""

    def attempt(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        decision = self.decide(query, (), cancel)
        return self.report(query, decision, requested=(), citable=query.entry_ids)


class _PromptedAllEvidence(PromptedJudge):
    """Asks once, with every entry's pictures."""

    def attempt(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        decision = self.decide(query, query.entry_ids, cancel)
        return self.conclude(query, decision, requested=query.entry_ids)


class _ScoredDescriptorsOnly:
    """Compares the frames with the entries' words in place of their pictures. Open questions go as they always do."""

    def __init__(self, judge: ScoredJudge) -> None:
        self._judge = judge

    def judge(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        if query.task in EXPLAINED:
            return self._judge.explain(query, cancel)
        fitting = self._fitting_entries(query, cancel)
        some_missing = len(fitting) < len(query.entries)
        yes = some_missing if query.task == "routine_error" else bool(fitting)
        return Judgement(answer="Yes." if yes else "No.", verdict="yes" if yes else "no", decisive=tuple(fitting))

    def _fitting_entries(self, query: BankQuery, cancel: Cancellation) -> list[str]:
        """The ids of the entries whose descriptor fits some region of some frame."""
        likeness = self._judge.likeness
        regions = np.concatenate([likeness.encoder.embed_picture(Picture(frame), cancel) for frame in query.frames])
        fitting = []
        for entry in query.entries:
            scores = regions @ likeness.encoder.embed_phrase(entry.descriptor)
            if scores.max() >= _DESCRIBED * likeness.seen:
                fitting.append(entry.id)
        return fitting
