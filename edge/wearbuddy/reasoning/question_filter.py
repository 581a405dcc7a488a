"""Finds the earlier exchange that a question follows up: among the last few first, then among older ones."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from wearbuddy.skills.decisions import Choice, Decisions, Pair
from wearbuddy.store.history import Exchange
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

RECENT = 8
OLDER = 4  # by position, and as many again by shared words: the cost does not grow with the history
_OLDER_HANDICAP = 4.0  # in nats, for lying behind all the recent ones
_Earlier = TypeVar("_Earlier")


def pair_of(exchange: Exchange) -> Pair:
    """An exchange as decisions see it. Its answer is empty if the subject was not seen, unless it was corrected."""
    corrected = exchange.feedback is not None and exchange.feedback.answer is not None
    answer = exchange.trusted_answer if exchange.answer.seen or corrected else ""
    return Pair(exchange.answer.rephrased, answer)


def find_base(
    question: str,
    recent: Sequence[_Earlier],
    older: Callable[[], Sequence[_Earlier]],
    to_pair: Callable[[_Earlier], Pair],
    decisions: Decisions,
    view: Picture | None,
    cancel: Cancellation,
) -> _Earlier | None:
    """The earlier exchange that a question follows up, or None if it stands alone.

    `older` is called only if none of the `recent` ones is a sure choice.
    """

    def choose(among: Sequence[_Earlier]) -> Choice | None:
        if not among:
            return None
        return decisions.choose_base(question, [to_pair(each) for each in among], view, cancel)

    near = choose(recent)
    if near and near.sure:
        return recent[near.place]
    behind = older()
    far = choose(behind)
    if far and (near is None or far.strength - _OLDER_HANDICAP > near.strength):
        return behind[far.place]
    return recent[near.place] if near else None
