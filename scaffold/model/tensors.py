"""A tensor of an operator, declared once for the kernel's arguments, the host class, the data and the README."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from scaffold.model.dtypes import DType
from scaffold.model.fills import Fill
from scaffold.model.sizes import Workload, evaluate


class Element(Enum):
    """An element type that follows the operator's."""

    INPUT = "input"
    OUTPUT = "output"


class Tensor(NamedTuple):
    name: str
    shape: tuple[str, ...]
    """On each rank, as formulas over a Workload."""
    element: Element | DType
    doc: str
    doc_zh: str
    fill: Fill | None = None
    """None for outputs, and for the token tables, which the pattern fills together."""
    is_output: bool = False
    transposed_by: str = ""
    """The Workload flag, `trans_a` or `trans_b`, that swaps its last two axes in memory."""
    stem: str = ""
    """Its data file's name with {rank} in it, where upstream's examples do not use the usual one."""

    @property
    def file_pattern(self) -> str:
        return f"{self.stem or 'rank_{rank}_' + self.name}.bin"

    def file(self, rank: int) -> str:
        return self.file_pattern.format(rank=rank)

    @property
    def pascal(self) -> str:
        return "".join(word.capitalize() for word in self.name.split("_"))

    @property
    def shape_text(self) -> str:
        return "[" + ", ".join(re.sub(r"\b[mnk]\b", lambda side: side[0].upper(), side) for side in self.shape) + "]"

    def dims(self, workload: Workload) -> tuple[int, ...]:
        return tuple(evaluate(formula, workload.variables) for formula in self.shape)

    def is_transposed(self, workload: Workload) -> bool:
        return bool(self.transposed_by and getattr(workload, self.transposed_by))
