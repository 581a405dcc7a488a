"""Stage II as the paper has it: triage on the descriptors, then a look at the evidence that was asked for."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from wearbuddy.bank.queries import YES_OR_NO, BankQuery, Judgement
from wearbuddy.reasoning.cues import GRID, to_box
from wearbuddy.reasoning.structured import Reply, ask_for, quoted
from wearbuddy.reasoning.summaries import spread
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import PromptTooLong
from wearbuddy_models.prompt import LanguageModel, Picture

_MAX_REQUESTED = 4
_REPLY_TOKENS = 200


class _Decision(Reply):
    decisive: list[str] = Field(max_length=_MAX_REQUESTED)
    verdict: Literal["yes", "no"] | None
    choice: int | None
    box: list[int] | None = Field(min_length=4, max_length=4)
    answer: str = Field(max_length=160)


class _Triage(_Decision):
    look_at: list[str] = Field(max_length=_MAX_REQUESTED)


class PromptedJudge:
    """It needs no store, so a host can run it too."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model

    def judge(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        try:
            return self._judge(query, cancel)
        except PromptTooLong:
            if len(query.frames) == 1:
                raise
            fewer = spread(list(query.frames), len(query.frames) // 2)
            return self.judge(query.model_copy(update={"frames": tuple(fewer)}), cancel)

    def _judge(self, query: BankQuery, cancel: Cancellation) -> Judgement:
        known = [entry.id for entry in query.entries]
        requested = known if query.evidence == "all" else []
        decision: _Decision | None = None
        if query.evidence == "requested":
            more = ' If the words are not enough, put the ids whose pictures you need in "look_at".'
            decision = triage = ask_for(
                self._model, _Triage, cancel, *_prompt(query, ()), more, max_tokens=_REPLY_TOKENS
            )
            # Words alone cannot tell a thing from its lookalike, so a yes always gets a look.
            wanted = [*triage.look_at, *triage.decisive * (triage.verdict == "yes")] if triage else []
            requested = [id_ for id_ in dict.fromkeys(wanted) if id_ in known][:_MAX_REQUESTED]
            if not requested and (triage is None or triage.verdict == "yes" or triage.look_at):
                requested = known[:_MAX_REQUESTED]
        if requested or decision is None:
            decision = ask_for(self._model, _Decision, cancel, *_prompt(query, requested), max_tokens=_REPLY_TOKENS)
        if decision is None:
            return Judgement(answer="I cannot tell.", requested=tuple(requested))
        verdict = decision.verdict if query.task in YES_OR_NO else None
        needs_look = verdict == "yes" and query.evidence != "none"
        decisive = tuple(id_ for id_ in dict.fromkeys(decision.decisive) if id_ in (requested if needs_look else known))
        if needs_look and not decisive:
            return Judgement(answer="Nothing that I looked at shows that.", verdict="no", requested=tuple(requested))
        chosen = (
            query.choices[decision.choice - 1]
            if decision.choice in range(1, len(query.choices) + 1) and decision.choice
            else None
        )
        return Judgement(
            answer=chosen or " ".join(decision.answer.split()) or f"{(verdict or 'I cannot tell').capitalize()}.",
            verdict=verdict,
            box=to_box(decision.box) if query.task == "object_box" else None,
            decisive=decisive,
            requested=tuple(requested),
        )


def _prompt(query: BankQuery, inlined: Collection[str]) -> list[str | Picture]:
    parts: list[str | Picture] = []
    for subject in query.subjects:
        order = ", phase by phase" if subject.kind == "routine" else ""
        parts.append(f"My memory of the {subject.kind} {quoted(subject.name)}{order}:\n")
        for entry in subject.active:
            parts.append(f"{entry.id} ({entry.type}, seen {entry.support} times): {quoted(entry.descriptor)}\n")
            parts += entry.evidence[-1].pictures if entry.id in inlined else ()
    notes = {
        "wearer_id": "The room, the camera and other people say nothing about who wears it. ",
        "routine_error": "A verdict of yes means that I made a mistake. ",
        "object_box": f'"box" is [left, top, right, bottom] in the last picture, from 0 to {GRID}. ',
    }
    choices = (
        f'"choice" is one of these numbers: {quoted(dict(enumerate(query.choices, 1)))}. ' if query.choices else ""
    )
    return [
        *parts,
        "What my camera sees now:",
        *map(Picture, query.frames),
        f"My question: {quoted(query.question)}\nThings of one kind are not the same thing. {notes.get(query.task, '')}"
        f'Reply in JSON. "decisive" lists the entries that settle it, "verdict" is yes or no, and "answer" is one '
        f"short sentence to me. {choices}Use null for what does not apply.",
    ]
