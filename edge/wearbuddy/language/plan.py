"""A request, understood. Gathering goes by this alone, and never reads the request's words again."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from wearbuddy.records.subjects import Task
from wearbuddy.search.query import Thing, Timing
from wearbuddy.store.history import Exchange

# look: about the present view. recall: about something seen earlier. locate: the same, for a taught thing.
# recount: what the wearer did. identify: one of the bank's tasks. teach: "remember this as my ...".
PlanKind: TypeAlias = Literal["look", "recall", "locate", "recount", "identify", "teach"]


@dataclass(frozen=True)
class Plan:
    kind: PlanKind
    rephrased: str  # the request, naming whatever it refers back to
    timeless: str = ""  # the same without its words about time: what a model is asked
    base: Exchange | None = None  # the exchange that it follows up
    tell_base: bool = False  # even a small model must be told that exchange

    thing: Thing = field(default_factory=Thing)
    timing: Timing = field(default_factory=Timing)
    owned: bool = False  # the thing is called the wearer's
    handled: bool = False  # the wearer is said to hold or use it
    past_only: bool = False  # the present view does not answer it
    presupposed: bool = False  # there is no answer unless the thing was seen
    checkable: bool = False  # it is a thing that might not have been seen

    names: tuple[str, ...] = ()  # the bank's subjects that are meant, or the one to be taught
    task: Task | None = None
    whole_recording: bool = False  # the task is about all of the recording so far
    inverted: bool = False  # it asks whether a routine was done right, so a mistake means no
