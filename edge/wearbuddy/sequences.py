"""Choosing a few items that stand for many."""

from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def spread(items: Sequence[_Item], count: int) -> list[_Item]:
    """At most `count` items, from the middles of equal parts."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]


def interleaved(*lists: Sequence[_Item]) -> list[_Item]:
    """The first of each list, then the second of each, and so on."""
    longest = max(map(len, lists), default=0)
    return [items[place] for place in range(longest) for items in lists if place < len(items)]


def coarse_to_fine(items: Sequence[_Item]) -> list[_Item]:
    """All the items, in an order of which every beginning is spread over the whole."""
    if not items:
        return []
    middle = len(items) // 2
    return [items[middle], *interleaved(coarse_to_fine(items[middle + 1 :]), coarse_to_fine(items[:middle]))]
