"""Lines, grouped into passages and put in the order in which a person would read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wearbuddy_models.prompt import Box
from wearbuddy_models.reading.passage import Passage
from wearbuddy_models.reading.reader import Line

# In heights of the smaller line. An outline is a little larger than its letters.
_LINE_GAP = 1.0
_WORD_GAP = 1.5
_SAME_ROW = 0.45
_TABLE_ROW = 0.3
_SHORT_CELL = 12  # characters


class _Placed(NamedTuple):
    """A line, with its edges in a frame that is turned so that most text runs from left to right."""

    line: Line
    left: float
    right: float
    middle: float
    height: float


def passages_of(lines: Sequence[Line], size: tuple[int, int]) -> list[Passage]:
    """`size` is the picture's. Passages that stand side by side are read as columns, from the left."""
    placed = _levelled(lines)
    groups: list[list[_Placed]] = []
    for each in placed:
        touching = [group for group in groups if any(_belong_together(each, other) for other in group)]
        groups = [group for group in groups if group not in touching]
        groups.append([each, *(other for group in touching for other in group)])
    return [_passage(group, size) for group in _in_reading_order(groups)]


def _levelled(lines: Sequence[Line]) -> list[_Placed]:
    slope = np.angle(sum(line.outline.width**2 * np.exp(1j * np.radians(line.outline.angle)) for line in lines))
    placed = []
    for line in lines:
        centre = complex(line.outline.x, line.outline.y) * np.exp(-1j * slope)
        half = line.outline.width / 2
        placed.append(_Placed(line, centre.real - half, centre.real + half, centre.imag, line.outline.height))
    return placed


def _belong_together(first: _Placed, second: _Placed) -> bool:
    height = min(first.height, second.height)
    beside = max(first.left, second.left) - min(first.right, second.right)
    apart = abs(first.middle - second.middle)
    if apart < _TABLE_ROW * height and _is_a_figure(max(first, second, key=lambda each: each.left).line.text):
        return True  # a price belongs to its item, however far across the page it is
    if apart < _SAME_ROW * height:
        is_prose = min(len(first.line.text), len(second.line.text)) > 2 * _SHORT_CELL
        return beside < _WORD_GAP * height and not is_prose
    below = apart - (first.height + second.height) / 2
    return beside < 0 and below < _LINE_GAP * height


def _is_a_figure(text: str) -> bool:
    digits = [character for character in text if character.isdigit()]
    return len(text) <= _SHORT_CELL and 2 * len(digits) >= len(text)


def _in_reading_order(groups: list[list[_Placed]]) -> list[list[_Placed]]:
    """Cuts the page at its widest gap, across or down, and then each part in the same way."""
    if len(groups) < 2:
        return groups
    across = [(min(each.left for each in group), max(each.right for each in group)) for group in groups]
    down = [
        (min(each.middle - each.height / 2 for each in group), max(each.middle + each.height / 2 for each in group))
        for group in groups
    ]
    _, first = max(_widest_gap(down), _widest_gap(across), key=lambda cut: cut[0])
    before = [group for place, group in enumerate(groups) if place in first]
    after = [group for place, group in enumerate(groups) if place not in first]
    return _in_reading_order(before) + _in_reading_order(after)


def _widest_gap(extents: list[tuple[float, float]]) -> tuple[float, list[int]]:
    """Its width, which is negative if all overlap, and the places of the extents before it."""
    order = sorted(range(len(extents)), key=extents.__getitem__)
    reached = np.maximum.accumulate([extents[place][1] for place in order])
    gaps = [extents[place][0] - end for place, end in zip(order[1:], reached, strict=False)]
    return float(max(gaps)), order[: 1 + int(np.argmax(gaps))]


def _passage(group: list[_Placed], size: tuple[int, int]) -> Passage:
    rows: list[list[_Placed]] = []
    for each in sorted(group, key=lambda each: each.middle):
        if rows and each.middle - rows[-1][0].middle < _SAME_ROW * min(each.height, rows[-1][0].height):
            rows[-1].append(each)
        else:
            rows.append([each])
    text = "\n".join(" ".join(each.line.text for each in sorted(row, key=lambda each: each.left)) for row in rows)
    corners = np.clip(np.concatenate([each.line.outline.corners for each in group]) / size, 0, 1).round(3)
    doubtful = [word for each in group for word in each.line.doubtful_words()]
    return Passage(text, Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()), tuple(doubtful))
