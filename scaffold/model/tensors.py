"""A tensor of an operator, declared once for the kernel's arguments, the host class, the data and the README."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from scaffold.model.dtypes import DType
from scaffold.model.index import Index, index, product
from scaffold.model.reference.fills import Fill
from scaffold.model.sizes import Workload


class Element(Enum):
    """An element type that follows the operator's."""

    INPUT = "input"
    OUTPUT = "output"


class Layout(Enum):
    """The order in memory of a tensor's last two axes, after any transposition. `formats.laid_out` defines each."""

    ND = "nd"
    NZ = "nz"
    A_SCALES = "a_scales"
    """MX scales whose last logical axis runs along K."""
    B_SCALES = "b_scales"
    """MX scales whose last logical axis but one runs along K."""


class Tensor(NamedTuple):
    name: str
    shape: tuple[Index, ...]
    """On each rank, over the variables of a Workload."""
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
    is_own: bool = False
    """Whether the spec gives its shape, for the user's own device code."""
    layout: Layout = Layout.ND

    @property
    def file_pattern(self) -> str:
        return f"{self.stem or 'rank_{rank}_' + self.name}.bin"

    def file(self, rank: int) -> str:
        return self.file_pattern.format(rank=rank)

    @property
    def pascal(self) -> str:
        return pascal_case(self.name)

    @property
    def shape_text(self) -> str:
        return "[" + ", ".join(side.printed({"m": "M", "n": "N", "k": "K"}) for side in self.shape) + "]"

    @property
    def elements(self) -> Index:
        """The conditions make a side such as m / ranks divide exactly, so that needs no parentheses."""
        rounds_up = any(part.head == "+" for side in self.shape for part in side.walk())
        return product(*self.shape) if self.is_own or rounds_up else index(" * ".join(map(str, self.shape)))

    def byte_size(self, dtype: DType) -> Index:
        """With the layout's padding. In NZ that may depend on the variable transB."""
        if self.layout is Layout.ND:
            return dtype.bytes_of(self.elements)

        def padded(*units: int) -> Index:
            sides = (_round_up(side, unit) for side, unit in zip(self.shape[-2:], units, strict=True))
            return dtype.bytes_of(product(*self.shape[:-2], *sides))

        if self.layout is not Layout.NZ:
            return padded(1, 2) if self.layout is Layout.A_SCALES else padded(2, 1)
        strip = 256 // dtype.bits
        if strip == 16 or self.transposed_by != "trans_b":
            return padded(16, strip)
        return index("where(transB, nz, zn)", nz=padded(strip, 16), zn=padded(16, strip))

    def dims(self, workload: Workload) -> tuple[int, ...]:
        return tuple(side.evaluate(workload.variables) for side in self.shape)

    def is_transposed(self, workload: Workload) -> bool:
        return bool(self.transposed_by and getattr(workload, self.transposed_by))


def _round_up(side: Index, unit: int) -> Index:
    return index(f"(side + {unit - 1}) / {unit} * {unit}", side=side) if unit > 1 else side


def shape(*sides: str) -> tuple[Index, ...]:
    return tuple(map(index, sides))


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))
