"""The settings of an evaluation."""

from dataclasses import replace

from wearbuddy.settings import Settings
from wearbuddy_models.output_cache import OutputCache
from wearbuddy_models.runner_choice import RunnerChoice


class EvaluationSettings(Settings):
    """Only an evaluation keeps the encoders' outputs. Those of a wearer's frames would outlive `forget`."""

    @property
    def encoders(self) -> RunnerChoice:
        if not self.eval_cache_gb:
            return super().encoders
        return replace(super().encoders, outputs=OutputCache(self.cache / "outputs", int(self.eval_cache_gb * 1e9)))

    @property
    def reads_ahead(self) -> bool:
        """With the cache, an answer's timings mean nothing, so no time is spent on improving them."""
        return not self.eval_cache_gb
