"""What lowering produces: a pass of the vector cores, with its buffers in UB, its instructions and its barriers."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from scaffold.model.dtypes import DType
from scaffold.model.index import Index, index
from scaffold.model.maths.graph import Extent, Program, Statement

PIECE_SIZES = (4096, 2048, 1024, 512)
"""How many elements may go through UB at a time. An operator takes the first that fits."""
ROW_GROUP = 8
"""Brcb spreads this many rows' values at a time."""
REPEAT_BYTES = 256
_LANES = REPEAT_BYTES // 4
_MAX_ROWS = 128  # A row is one repeat of a vector instruction, which takes at most 255.
_HALF_BITS = 16

SOURCE, RESULT = "<source>", "<result>"
"""The ports of the first and the last value of x. No tensor can have these names."""


class Port(NamedTuple):
    """A tensor in global memory, as a pass reads or writes it."""

    name: str
    dtype: DType | None
    """None for the type of the product, which is fp16 or bf16."""
    extent: Extent
    halvings: int = 0
    """How often the source's width is halved to give this tensor's."""
    is_output: bool = False


class Shape(Enum):
    """What a buffer holds for a piece of ROWS x COLUMNS elements. The value is its length."""

    FULL = "ROWS * COLUMNS"
    COLUMN = "COLUMNS"
    ROW = "ROWS"
    BLOCKS = "ROWS * 8"
    LANES = "ROWS * 64"
    BITS = "ROWS * COLUMNS / 8"
    TEMPORARY = "ROWS * COLUMNS * 4"


_ALONG_ROWS = {
    Shape.FULL: "ELEMENTS",
    Shape.COLUMN: "ELEMENTS",
    Shape.BITS: "ELEMENTS / 8",
    Shape.TEMPORARY: "ELEMENTS * 4",
}
"""The lengths that differ in a pass over rows, whose piece may be one long row."""


class Buffer(NamedTuple):
    name: str
    shape: Shape
    dtype: DType | None
    port: str = ""
    """The tensor that it is named after, if any. Such a name may clash with one of the generated code's own."""

    @property
    def element_bits(self) -> int:
        return self.dtype.bits if self.dtype else _HALF_BITS


class Scalar(NamedTuple):
    """A float on the scalar unit: a constant, an argument, a tensor of one value, a row's width, or an operator."""

    kind: str
    text: str
    operands: tuple[Scalar, ...] = ()


class Operand(NamedTuple):
    buffer: Buffer
    name: str = ""
    """The spec's name for the value that the buffer holds now."""


class Instruction(NamedTuple):
    opcode: str
    target: Operand
    sources: tuple[Operand | Scalar, ...]
    shape: Shape
    """The shape of the elements that it visits."""
    mode: str = ""
    """A Cast's rounding, a comparison, or the operation of a helper that repeats an instruction."""
    clobbers: tuple[Buffer, ...] = ()
    barrier: bool = False
    """Whether it has to wait for the vector instructions before it."""

    @property
    def reads(self) -> set[Buffer]:
        return {source.buffer for source in self.sources if isinstance(source, Operand)}

    @property
    def writes(self) -> set[Buffer]:
        return {self.target.buffer, *self.clobbers}


class Section(NamedTuple):
    """The instructions of one statement. With no statement, they unpack the inputs or round the outputs."""

    statement: Statement | None
    instructions: tuple[Instruction, ...]
    frees_inputs: bool = False
    """Whether it is the last to read what was loaded."""


class Transfer(NamedTuple):
    port: Port
    buffer: Buffer
    offset: Fraction = Fraction(0)
    """Where in a row it starts, as a part of the source's width."""


class Phase(NamedTuple):
    halvings: int | None
    """The width of the rows that it sweeps along, piece by piece. None if it runs once, on one value for each row."""
    loads: tuple[Transfer, ...]
    sections: tuple[Section, ...]
    rounding: tuple[Instruction, ...]
    stores: tuple[Transfer, ...]
    waits_for: Buffer | None = None
    """What the phase before it may still be using, so that a barrier comes first."""
    carried: Buffer | None = None
    """What its own last piece may still be using, so that each piece starts with a barrier."""

    @property
    def instructions(self) -> list[Instruction]:
        return [*(each for section in self.sections for each in section.instructions), *self.rounding]


class VectorPass(NamedTuple):
    role: str
    """Such as `Prologue`, `Dequant` or `Epilogue`: what follows the operator's name in the class's name."""
    by_rows: bool
    programs: tuple[Program, ...]
    ports: tuple[Port, ...]
    buffers: tuple[Buffer, ...]
    phases: tuple[Phase, ...]
    columns: int = 0
    """For a pass over blocks that are not the product's tiles: how wide they are."""

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (each for phase in self.phases for each in phase.instructions)

    @property
    def pads_buffers(self) -> bool:
        """Compare reads whole repeats, and ROWS elements of a narrow type do not fill a block."""
        narrow = any(each.shape is Shape.ROW and each.element_bits < 32 for each in self.buffers)
        return narrow or any(each.shape is Shape.BITS for each in self.buffers)

    @property
    def doubled(self) -> tuple[Buffer, ...]:
        """The buffers that are there twice, so that a piece's inputs come in while the last piece's are in use."""
        loaded = {each.buffer for phase in self.phases for each in phase.loads}
        return tuple(each for each in self.buffers if self.by_rows and each in loaded)

    def length(self, buffer: Buffer) -> Index:
        return index(_ALONG_ROWS.get(buffer.shape, buffer.shape.value) if self.by_rows else buffer.shape.value)

    def ub_bytes(self, tile_n: int, piece: int) -> int:
        """The room that it gets. A pass over rows gets that of a tile pass on ROW_GROUP rows, and divides it anew."""
        columns = piece // ROW_GROUP if self.by_rows else self.columns or tile_n
        sizes = {"ROWS": max(ROW_GROUP, min(_MAX_ROWS, piece // columns // ROW_GROUP * ROW_GROUP)), "COLUMNS": columns}
        room = sum(self._bytes(each, index(each.shape.value).evaluate(sizes)) for each in self.buffers)
        return max(room, self._row_bytes(_LANES)) if self.by_rows else room

    def row_elements(self, piece: int) -> int:
        """The largest piece that a pass over rows has room for, in whole repeats."""
        room = self.ub_bytes(0, piece)
        return next(elements for elements in range(piece, 0, -_LANES) if self._row_bytes(elements) <= room)

    def _row_bytes(self, elements: int) -> int:
        sizes = {"ROWS": ROW_GROUP, "ELEMENTS": elements}
        return sum(self._bytes(each, self.length(each).evaluate(sizes)) for each in (*self.buffers, *self.doubled))

    def _bytes(self, buffer: Buffer, length: int) -> int:
        unit = REPEAT_BYTES if self.pads_buffers else 1
        return -(-buffer.element_bits * length // 8 // unit) * unit
