"""Stage I's shape, whichever form does it."""

from typing import Protocol

from wearbuddy.records.subjects import Clip, Merge, Subject
from wearbuddy_models.cancellation import Cancellation


class Builder(Protocol):
    def build(self, subject: Subject, clip: Clip, cancel: Cancellation) -> Merge | None:
        """What a clip adds to its subject. None if there is more to do: the same call goes on."""
