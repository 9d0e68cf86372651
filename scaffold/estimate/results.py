"""What `estimate` found."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from scaffold.estimate.search import SearchResult
from scaffold.model.dtypes import DType
from scaffold.model.sizes import Tiling, Workload
from scaffold.sim.timing.costs import Chip
from scaffold.sim.timing.replay import Timing

_LATENCY_BOUND = 3
"""An estimate of more than this many times every lower bound is mostly waiting: for the launch, barriers or loads."""


@dataclass(frozen=True)
class Estimate:
    """One example on one workload."""

    workload: Workload
    tiling: Tiling
    origin: str
    """Where the tiling is from: default, tuned, given or search."""
    timing: Timing
    search: SearchResult | None = None

    @property
    def bound(self) -> str:
        """cube, link, memory or latency."""
        bounds = {"cube": self.timing.cube_us, "link": self.timing.link_us, "memory": self.timing.memory_us}
        largest = max(bounds, key=bounds.__getitem__)
        return largest if self.timing.total_us <= _LATENCY_BOUND * bounds[largest] else "latency"

    @property
    def hidden(self) -> float | None:
        """The share of the communication during which a cube core multiplies. None if nothing is sent."""
        return self.timing.hidden_us / self.timing.communication_us if self.timing.communication_us else None


@dataclass(frozen=True)
class EstimateRow:
    own: Estimate
    other: Estimate | None = None
    before: Estimate | None = None
    """After a search, the estimate with the tiling that the example has now."""
    timeline: Path | None = None


@dataclass(frozen=True)
class EstimateReport:
    name: str
    dtype: DType
    chip: Chip
    rows: tuple[EstimateRow, ...]
    outside: tuple[str, ...]
    """The ways in which these estimates differ from the cases on which the model was validated."""
    notes: tuple[str, ...]
    errors: tuple[str, ...]
    """One for each shape with which a kernel does not run."""
    other_name: str | None = None
    other_dtype: DType | None = None
    trace: Path | None = None
