"""Which of a routine's phases some frames show, and whether in their order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wearbuddy.records.subjects import Entry, Subject
from wearbuddy_models.arrays import Floats

_AS_GOOD = 0.002  # below a frame's likest phase, within which it may show another


class Course(NamedTuple):
    """Phases by their places in the routine. `followed` came in order, and `misplaced` came only out of it."""

    followed: tuple[int, ...]
    misplaced: frozenset[int]

    def says_enough(self, phases: int) -> bool:
        """Whether the routine was under way at all, and the wearer did not just pass one of its scenes."""
        return 2 * len(self.followed) >= phases and len(self.followed) >= min(2, phases)

    def missing_before(self, end: int) -> list[int]:
        return [phase for phase in range(end) if phase not in self.followed]


def usual_phases(routine: Subject) -> list[Entry]:
    """The phases that most of the taught clips share, or all of them if the clips share none."""
    shared = []
    for phase in routine.active:
        clips = {anchor.clip for anchor in phase.evidence}
        if 2 * len(clips) > len(routine.clips):
            shared.append(phase)
    usual = shared or routine.active
    # A phase of one frame is a glance, which another sampling of the same routine can miss.
    lasting = [phase for phase in usual if any(len(anchor.frames) > 1 for anchor in phase.evidence)]
    return lasting or usual


def phases_in(alike: Floats, same: float) -> frozenset[int]:
    """The phases that a frame may show, from its likeness to each. Scenes are often alike, so only the likest count."""
    return frozenset(np.flatnonzero(alike >= max(same, alike.max() - _AS_GOOD)).tolist())


def course_in(shown: Sequence[frozenset[int]]) -> Course:
    """The longest run of phases in their order, from what each frame may show. Of equal runs, the earliest phases'."""
    ending_in: dict[int, tuple[int, ...]] = {}
    for phases in shown:
        before = dict(ending_in)
        for phase in phases:
            runs = [(*run, phase) for last, run in before.items() if last < phase]
            ending_in[phase] = max([before.get(phase, (phase,)), *runs], key=len)
    followed = min(ending_in.values(), key=lambda run: (-len(run), run), default=())
    return Course(followed, frozenset(ending_in) - set(followed))


def fault_in(phase: Entry, *, is_misplaced: bool) -> str:
    """What went wrong with a phase, in words that can follow "you"."""
    return f"{'did this out of order' if is_misplaced else 'seem to have skipped this'}: {phase.descriptor}"
