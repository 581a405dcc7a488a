"""One line of a benchmark's report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wearbuddy_models.errors import WearbuddyError

_RESAMPLES = 2000


class MissingPeer(WearbuddyError):
    """What we would be measured against is not installed."""


@dataclass(frozen=True)
class Result:
    """Both figures are costs in `unit`, so a ratio above 1 means that we are ahead."""

    name: str
    ours: float
    peer: float
    unit: str
    against: str
    details: dict[str, Any] = field(default_factory=dict)

    def record(self) -> dict[str, Any]:
        figures = {"ours": self.ours, "peer": self.peer, "ratio": self.peer / self.ours}
        rounded = {name: float(f"{value:.4g}") for name, value in figures.items()}
        return {"name": self.name, **rounded, "unit": self.unit, "against": self.against, **self.details}


def of_pairs(name: str, pairs: Sequence[tuple[float, float]], unit: str, against: str, **details: Any) -> Result:
    """From our cost and the peer's for each case: the medians, the 90th percentiles, and the ratio's 95% interval."""
    costs = np.array(pairs)
    ours, peer = np.median(costs, axis=0).tolist()
    ours_p90, peer_p90 = np.percentile(costs, 90, axis=0).round(1).tolist()
    resampled = np.median(np.random.default_rng(0).choice(costs, (_RESAMPLES, len(costs))), axis=1)
    interval = np.percentile(resampled[:, 1] / resampled[:, 0], [2.5, 97.5]).round(2).tolist()
    spread = {"questions": len(pairs), "ours_p90": ours_p90, "peer_p90": peer_p90, "interval": interval}
    return Result(name, ours, peer, unit, against, spread | details)
