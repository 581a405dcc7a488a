"""Finds the earlier exchange that a question follows up: among the last few first, then among older ones."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from wearbuddy.memory.entries import Exchange
from wearbuddy.reasoning.decisions import Decisions, Pair
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Picture

RECENT = 8
OLDER = 4  # by position, and as many again by shared words: the cost does not grow with the history
_OLDER_HANDICAP = 4.0  # in nats, for lying behind all the recent ones
_Earlier = TypeVar("_Earlier")


def pair_of(exchange: Exchange) -> Pair:
    corrected = exchange.feedback is not None and exchange.feedback.answer is not None
    return Pair(exchange.answer.rephrased, exchange.trusted_answer if exchange.answer.seen or corrected else "")


def find_base(
    question: str,
    recent: Sequence[_Earlier],
    older: Callable[[], Sequence[_Earlier]],
    to_pair: Callable[[_Earlier], Pair],
    decisions: Decisions,
    view: Picture | None,
    cancel: Cancellation,
) -> _Earlier | None:
    near = decisions.choose_base(question, [*map(to_pair, recent)], view, cancel) if recent else None
    if not (near and near.sure) and (behind := older()):
        far = decisions.choose_base(question, [*map(to_pair, behind)], view, cancel)
        if far and (near is None or far.strength - _OLDER_HANDICAP > near.strength):
            return behind[far.place]
    return recent[near.place] if near else None
