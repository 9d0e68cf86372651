"""One run of an operator, and the name by which it can be run again."""

from __future__ import annotations

import re
from typing import NamedTuple

from scaffold.model.dtypes import DType
from scaffold.model.operator import TRANSPOSE_NAMES
from scaffold.model.patterns.experts import Routing
from scaffold.model.sizes import Tiling, Workload

_NUMBER = "([0-9]{1,10})"
_SHAPE = f"m{_NUMBER}n{_NUMBER}k{_NUMBER}"
CASE_ID = re.compile(
    rf"r{_NUMBER}-(\w+)-([nt][nt])-{_SHAPE}(?:e{_NUMBER})?(?:-({'|'.join(Routing)}))?-(exact|real|large)-"
    rf"(?:example|tile{_NUMBER}-i{_NUMBER}t{_NUMBER}b{_NUMBER}d{_NUMBER}p{_NUMBER}(?:-after-{_SHAPE})?)"
)
"""The form of `Case.id`."""


class Case(NamedTuple):
    workload: Workload
    dtype: DType
    exact: bool
    """Small integers for inputs, in place of real values."""
    tiling: Tiling | None = None
    """None for a run of the example's main.cpp, which has its own."""
    routing: Routing = Routing.UNEVEN
    other_experts: bool = False
    """Whether the workload has another number of experts on each rank than the spec."""
    after: tuple[int, int, int] | None = None
    """(m, n, k) of a launch that goes first, on the same symmetric buffer and workspace."""
    large: bool = False
    """It runs with no arithmetic, so only its addresses are checked."""

    @property
    def earlier(self) -> Case | None:
        """The launch that goes first, as a case of its own. None if there is none."""
        if self.after is None:
            return None
        m, n, k = self.after
        return self._replace(workload=self.workload._replace(m=m, n=n, k=k), after=None)

    def with_experts(self, per_rank: int) -> Case:
        experts = per_rank * self.workload.ranks
        if experts == self.workload.experts:
            return self
        return self._replace(workload=self.workload._replace(experts=experts), other_experts=True)

    @property
    def transposes(self) -> tuple[bool, bool]:
        return self.workload.trans_a, self.workload.trans_b

    @property
    def problem(self) -> str:
        w = self.workload
        return f"r{w.ranks}-{self.dtype.name}-{TRANSPOSE_NAMES[self.transposes]}-m{w.m}n{w.n}k{w.k}"

    @property
    def id(self) -> str:
        """The id holds every parameter, so that a case can be run again without the options that led to it."""
        data = "large" if self.large else "exact" if self.exact else "real"
        how = "tile{}-i{}t{}b{}d{}p{}".format(self.tiling.tile.m, *self.tiling.comm) if self.tiling else "example"
        experts = f"e{self.workload.experts // self.workload.ranks}" if self.other_experts else ""
        routing = "" if self.routing is Routing.UNEVEN else f"-{self.routing.value}"
        after = "-after-m{}n{}k{}".format(*self.after) if self.after else ""
        return f"{self.problem}{experts}{routing}-{data}-{how}{after}"

    @property
    def parameters(self) -> dict[str, object]:
        return {
            "program": "harness" if self.tiling else "example",
            **self.workload._asdict(),
            "dtype": self.dtype.name,
            "exact": self.exact,
            "large": self.large,
            "tile": self.tiling and self.tiling.tile._asdict(),
            "comm": self.tiling and self.tiling.comm._asdict(),
            "routing": self.routing.value if self.workload.experts else None,
            "after": self.after and dict(zip("mnk", self.after, strict=True)),
        }
