"""Runs jobs on this process's own models. The device uses it, and so does the host."""

from collections.abc import Callable

from wearbuddy.engines.engine import Commission, Consultant, Job, Outcome
from wearbuddy.engines.forms import Form, Skills


class LocalEngine:
    """`wipe` drops what the models have cached."""

    takes_bank_work = True

    def __init__(self, skills: Skills, wipe: Callable[[], None] = lambda: None) -> None:
        self._skills = skills
        self._wipe = wipe

    @property
    def form(self) -> Form:
        return self._skills.form

    def consultant_for(self, commission: Commission) -> Consultant | None:
        deliberator = self._skills.deliberator
        return Consultant(deliberator.capacity, thinks=False, is_a_host=False) if deliberator else None

    def run(self, job: Job[Outcome], commission: Commission) -> Outcome:
        return job.fitted_to(self.form).run(self._skills, commission)

    def reset(self) -> None:
        self._wipe()
        self._skills.reset()

    def close(self) -> None:
        """The models belong to whoever loaded them."""
