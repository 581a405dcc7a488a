"""One line of a benchmark's report."""

from dataclasses import dataclass, field
from typing import Any

from wearbuddy_models.errors import WearbuddyError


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
