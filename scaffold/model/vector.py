"""A pass of the vector cores over a block of the product, and how it lays out the unified buffer (UB)."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.sizes import evaluate
from scaffold.model.steps import Extent, Step

PIECE_ELEMENTS = 4096
_ROW_GROUP = 8  # Brcb spreads eight token scales at a time.
_MAX_ROWS = 128  # A row is one repeat of a vector instruction, which takes at most 255.


def piece_rows(n0: int) -> int:
    """How many rows go through UB at a time."""
    return max(_ROW_GROUP, min(_MAX_ROWS, PIECE_ELEMENTS // n0 // _ROW_GROUP * _ROW_GROUP))


class Buffer(NamedTuple):
    name: str
    element: str
    """Its C++ type."""
    size: int
    elements: str
    """A formula over ROWS and COLUMNS."""


class VectorPass(NamedTuple):
    role: str
    """`Dequant` or `Epilogue`: what follows the operator's name in the class's name."""
    dequant: bool
    steps: tuple[Step, ...]

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        piece = "ROWS * COLUMNS"
        found = [
            Buffer("loaded", *(("int32_t", 4) if self.dequant else ("ElementD", 2)), piece),
            Buffer("value", "float", 4, piece),
            Buffer("rounded", "ElementD", 2, piece),
        ]
        if any(step.needs_scratch for step in self.steps):
            found.append(Buffer("scratch", "float", 4, piece))
        if any(step.editable for step in self.steps):
            found.append(Buffer("temporary", "uint8_t", 1, f"{piece} * 4"))
        if self.dequant:
            found.append(Buffer("tokenScale", "float", 4, "ROWS"))
            found.append(Buffer("tokenBlocks", "float", 4, "ROWS * 8"))
            found.append(Buffer("channelScale", "float", 4, "COLUMNS"))
        for step in self.steps:
            if step.operand:
                count = "COLUMNS" if step.operand.extent is Extent.PER_COLUMN else piece
                found += [Buffer(f"{step.name}Loaded", "ElementD", 2, count), Buffer(step.name, "float", 4, count)]
        return tuple(found)

    def ub_bytes(self, n0: int) -> int:
        sizes = {"ROWS": piece_rows(n0), "COLUMNS": n0}
        return sum(buffer.size * evaluate(buffer.elements, sizes) for buffer in self.buffers)
