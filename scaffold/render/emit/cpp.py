"""Prints a lowered pass as Ascend C. The templates hold the loops and the flags; this gives the lines between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from scaffold.model.dtypes import INT4, INT8, DType
from scaffold.model.index import Index, halved, product
from scaffold.model.lower.plan import (
    RESULT,
    SOURCE,
    Buffer,
    Instruction,
    Operand,
    Phase,
    Port,
    Scalar,
    Shape,
    Transfer,
    VectorPass,
)
from scaffold.model.maths.graph import Extent, Program, Statement
from scaffold.model.syntax import PRECEDENCE
from scaffold.render.emit import cpp_layout
from scaffold.render.emit.cpp_names import NameScope, camel_case, float_literal, scalar_names

BARRIER = "AscendC::PipeBarrier<PIPE_V>();"
_LOCALS = """blockRows column columns count elements nextCore operands piece pieces resource result resultStride row
rows scalars source sourceStride tensor top width core cores firstCore turn turns bandRows inputEvent pitch"""
"""The templates' own variables. A name from the spec gives way to these."""
_COUNTS = {Shape.FULL: "count", Shape.COLUMN: "COLUMNS", Shape.ROW: "rows"}
_ROW_COUNTS = {**_COUNTS, Shape.COLUMN: "pitch", Shape.LANES: "rows * LANES"}
_REDUCTIONS = {"Add": "Sum", "Max": "Max"}
_WIDTH = Index("width")


class Member(NamedTuple):
    """A buffer of the class, or a tensor among its Operands."""

    name: str
    element: str
    length: str = ""
    port: Port | None = None


class PhaseLines(NamedTuple):
    """The lines of one phase, without their indentation."""

    title: str
    width: str
    """The width of the rows that it sweeps along. Empty if it runs once."""
    before: list[str]
    loads: list[str]
    compute: list[str]
    """Up to the flag that frees the inputs, if there are any."""
    rest: list[str]
    rounding: list[str]
    stores: list[str]
    stored_before: list[str]
    """The comment on waiting for the last stores."""
    frees_inputs_last: bool


class Helpers(NamedTuple):
    """The functions on pieces that the passes call."""

    columns: list[tuple[str, str]]
    rows: list[tuple[str, str]]
    """Each instruction with its target: `value` if it works in place."""
    spreads_columns: bool
    spreads_rows: bool
    reductions: list[tuple[str, str]]
    """The instruction that joins two values, and the name of the whole."""
    compares: bool
    adds_whole_columns: bool
    loads_int4: bool

    @property
    def by_repeats(self) -> bool:
        return any(self[:5]) or self.adds_whole_columns


class EmittedPass(NamedTuple):
    role: str
    by_rows: bool
    pads_buffers: bool
    maths: list[str]
    tensors: list[Member]
    buffers: list[Member]
    blocks: list[PhaseLines]
    has_scalars: bool
    has_custom: bool
    helpers: Helpers

    @property
    def single_values(self) -> list[Member]:
        """The tensors of one value, which the pass gets as floats."""
        return [each for each in self.tensors if each.port and each.port.extent == Extent.SCALAR]


def element_of(dtype: DType | None) -> str:
    """int4 is held as bytes, with two elements in each."""
    return INT8.cpp if dtype == INT4 else dtype.cpp if dtype else "ElementD"


def maths_lines(programs: Sequence[Program]) -> list[str]:
    """A line for each item of the spec."""
    rows = (row for program in programs for row in zip(program.items, program.described, strict=True))
    return [item if item == maths else f"{name}: {maths}" for item, (name, maths) in rows]


def helpers_of(passes: Sequence[VectorPass]) -> Helpers:
    instructions = [each for one in passes for each in one.instructions]
    opcodes = {each.opcode for each in instructions}

    def repeated(opcode: str) -> list[tuple[str, str]]:
        chosen = (each for each in instructions if each.opcode == opcode)
        return sorted({(each.mode, "value" if each.target.buffer in each.reads else "result") for each in chosen})

    return Helpers(
        repeated("Columns"),
        repeated("Rows"),
        "SpreadColumns" in opcodes,
        "SpreadRows" in opcodes,
        [(mode, _REDUCTIONS[mode]) for mode, _ in repeated("Total")],
        bool(opcodes & {"Compare", "CompareScalar"}),
        "WholeColumns" in opcodes,
        any(port.dtype == INT4 for one in passes for port in one.ports),
    )


def emit_pass(lowered: VectorPass, scalars: Sequence[str]) -> EmittedPass:
    return _Emitter(lowered, scalar_names(scalars)).emit()


class _Emitter:
    def __init__(self, lowered: VectorPass, scalars: dict[str, str]) -> None:
        self._pass, self._scalars, self._uses_scalars = lowered, scalars, False
        self._outer = self._scope = NameScope(_LOCALS.split())
        for buffer in sorted(lowered.buffers, key=lambda each: bool(each.port)):
            self._scope.name(buffer, camel_case(buffer.name))
        self._next = {each: self._scope.name(object(), f"{self._buffer(each)}Next") for each in lowered.doubled}
        """The second buffer of each input that has two."""
        self._counts = _ROW_COUNTS if lowered.by_rows else _COUNTS
        members = NameScope(_LOCALS.split())
        self._tensors = {
            port: {SOURCE: "source", RESULT: "result"}.get(port.name) or members.name(port, camel_case(port.name))
            for port in lowered.ports
        }
        self._aliases: dict[Buffer, tuple[str, str]] = {}
        """For a buffer that holds a named value: that name, and its identifier."""
        self._indent = 8

    def emit(self) -> EmittedPass:
        lowered = self._pass
        blocks = list(map(self._block, lowered.phases))
        buffers = [
            Member(name, element_of(each.dtype), str(halved(lowered.length(each), each.dtype == INT4)))
            for each in lowered.buffers
            for name in self._names(each)
        ]
        tensors = [Member(name, element_of(port.dtype), port=port) for port, name in self._tensors.items()]
        maths = [line for text in maths_lines(lowered.programs) for line in cpp_layout.comment(text, 0, "//   ")]
        custom = any(each.opcode == "Custom" for each in lowered.instructions)
        return EmittedPass(
            lowered.role,
            lowered.by_rows,
            lowered.pads_buffers,
            maths,
            tensors,
            buffers,
            blocks,
            self._uses_scalars,
            custom,
            helpers_of([lowered]),
        )

    def _buffer(self, buffer: Buffer) -> str:
        return self._outer.name(buffer, "")

    def _names(self, buffer: Buffer) -> list[str]:
        return [self._buffer(buffer), *([self._next[buffer]] if buffer in self._next else [])]

    def _block(self, phase: Phase) -> PhaseLines:
        sweeps = self._pass.by_rows and phase.halvings is not None
        self._scope, self._indent = (self._outer.inner(), 12) if sweeps else (self._outer, 8)
        lines: list[str] = []
        if phase.carried:
            doing = "rounding" if any(phase.carried in each.reads for each in phase.rounding) else "using"
            lines += [f"// The last piece may still be {doing} `{self._buffer(phase.carried)}`.", BARRIER]
        compute: list[str] = []
        for section in phase.sections:
            if section.statement:
                gap = [""] if lines or compute or phase.loads or phase.waits_for else []
                lines += [*gap, *cpp_layout.comment(_title(section.statement), self._indent)]
            lines += self._lines(section.instructions)
            if section.frees_inputs:
                compute, lines = lines, []
        before = (
            [f"// Earlier instructions may still be using `{self._buffer(phase.waits_for)}`.", BARRIER]
            if phase.waits_for
            else []
        )
        rounded = " and ".join(f"`{self._buffer(each.buffer)}`" for each in phase.stores)
        return PhaseLines(
            self._sweep_title(phase) if sweeps else "",
            str(halved(_WIDTH, phase.halvings or 0)) if sweeps else "",
            before,
            [line for each in phase.loads for line in self._transfer(each)],
            compute,
            lines,
            self._lines(phase.rounding),
            [line for each in phase.stores for line in self._transfer(each)],
            cpp_layout.comment(f"The last piece's result has left {rounded}.", self._indent),
            bool(phase.loads) and not compute,
        )

    def _sweep_title(self, phase: Phase) -> str:
        if phase.stores:
            names = ("x" if each.port.name == RESULT else each.port.name for each in phase.stores)
            return f"A sweep along the rows to store {', '.join(names)}."
        kinds = {"Add": "sum", "Max": "maximum"}
        found = [kinds[each.mode] for each in phase.instructions if each.opcode == "Accumulate"]
        return f"A sweep along the rows for {'their ' + found[0] if len(found) == 1 else f'{len(found)} reductions'}."

    def _lines(self, instructions: Sequence[Instruction]) -> list[str]:
        lines: list[str] = []
        for each in instructions:
            sources = [self._scalar(one) if isinstance(one, Scalar) else self._operand(one) for one in each.sources]
            in_place = each.reads >= {each.target.buffer}
            lines += self._declaration(each)
            call = self._call(each, self._operand(each.target), sources, in_place)
            lines += [*[BARRIER] * each.barrier, cpp_layout.call(call, self._indent)]
        return lines

    def _declaration(self, instruction: Instruction) -> Iterator[str]:
        """A value that the spec names gets that name, as a reference to its buffer."""
        buffer, name = instruction.target
        if name and instruction.target not in instruction.sources and camel_case(name) != self._buffer(buffer):
            identifier = self._scope.name(object(), camel_case(name))
            self._aliases[buffer] = (name, identifier)
            yield f"auto const &{identifier} = {self._buffer(buffer)};"

    def _operand(self, operand: Operand) -> str:
        name, identifier = self._aliases.get(operand.buffer, ("", ""))
        text = identifier if name and name == operand.name else self._buffer(operand.buffer)
        return f"{text}.ReinterpretCast<{INT4.cpp}>()" if operand.buffer.dtype == INT4 else text

    def _scalar(self, scalar: Scalar, weaker: int = 0) -> str:
        if scalar.kind == "constant":
            return float_literal(float(scalar.text))
        if scalar.kind == "argument":
            self._uses_scalars = True
            return f"scalars.{self._scalars[scalar.text]}"
        if scalar.kind == "tensor":
            return f"operands.{next(name for port, name in self._tensors.items() if port.name == scalar.text)}"
        if scalar.kind == "width":  # The scalar unit converts only signed numbers.
            return f"static_cast<float>(static_cast<int32_t>({halved(_WIDTH, int(scalar.text))}))"
        if len(scalar.operands) == 1:
            return f"-{self._scalar(scalar.operands[0], PRECEDENCE['*'])}"
        strength, (left, right) = PRECEDENCE[scalar.text], scalar.operands
        text = f"{self._scalar(left, strength - 1)} {scalar.text} {self._scalar(right, strength)}"
        return f"({text})" if strength <= weaker else text

    def _call(self, each: Instruction, target: str, sources: list[str], in_place: bool) -> str:
        count, name, arguments = self._counts.get(each.shape, ""), f"AscendC::{each.opcode}", [target, *sources]
        if each.opcode in ("Columns", "WholeColumns", "Rows"):
            name, count = f"Pieces::{each.mode}{each.opcode}", "rows"
            arguments = [target, sources[1]] if in_place else arguments
        elif each.opcode in ("SpreadColumns", "SpreadRows"):
            name, count = f"Pieces::{each.opcode}", "rows"
        elif each.opcode == "Accumulate":
            name, arguments, count = f"Pieces::{each.mode}ToLanes", [target, sources[1], "rows"], "columns"
        elif each.opcode == "Total":
            name, count = f"Pieces::{_REDUCTIONS[each.mode]}OfLanes", "rows"
        elif each.opcode == "Brcb":
            count = "(rows + 7) / 8, AscendC::BrcbRepeatParams(1, 8)"
        elif each.opcode == "Cast":
            arguments.append(f"AscendC::RoundMode::CAST_{each.mode}")
        elif each.opcode in ("Compare", "CompareScalar"):
            arguments.append(f"AscendC::CMPMODE::{each.mode}")
            count = f"Pieces::WholeRepeats({count})"
        elif each.opcode == "Select":
            arguments.append(
                f"AscendC::SELMODE::VSEL_TENSOR_{'SCALAR' if isinstance(each.sources[2], Scalar) else 'TENSOR'}_MODE"
            )
        elif each.opcode == "Custom":
            name, arguments = "Custom", [target, *map(self._buffer, each.clobbers)]
        return f"{name}({', '.join(arguments)}, {count});"

    def _transfer(self, transfer: Transfer) -> list[str]:
        port, buffer, lines = transfer.port, ", ".join(self._names(transfer.buffer)), list[str]()
        tensor = f"operands.{self._tensors[port]}"
        start = "".join(f" + {each}" for each in _offset(transfer.offset))
        if port.extent == Extent.ROW:
            place, size = f"{tensor}[row]", "1, rows, rows"
        elif port.extent == Extent.COLUMN:
            place, size = f"{tensor}[column{start}]" if self._pass.by_rows else tensor, "1, columns, columns"
        elif self._pass.by_rows:
            stride = halved(_WIDTH, port.halvings)
            place, size = f"{tensor}[{product(Index('row'), stride)} + column{start}]", f"rows, columns, {stride}"
        else:
            stride_name = "operands.sourceStride" if port.name == SOURCE else "operands.resultStride"
            place, size = (
                f"{tensor}[{'uint64_t{row}' if port.is_output else 'row'} * {stride_name}]",
                f"rows, columns, {stride_name}",
            )
            if port.name != SOURCE:
                local = "result" if port.name == RESULT else self._scope.name(transfer, f"{self._tensors[port]}Piece")
                lines, place = [cpp_layout.assignment(f"auto {local} = {place};", 12 if port.is_output else 8)], local
        call = (
            f"Pieces::Store({place}, {buffer}, {size});"
            if port.is_output
            else f"Pieces::Load{'Int4' * (port.dtype == INT4)}({buffer}, {place}, {size});"
        )
        return [*lines, cpp_layout.call(call, 12 if port.is_output and not self._pass.by_rows else self._indent)]


def _offset(part: Fraction) -> Iterator[Index]:
    if part:
        unit = halved(_WIDTH, part.denominator.bit_length() - 1)
        yield unit if part.numerator == 1 else product(unit, part.numerator)


def _title(statement: Statement) -> str:
    """A step of one plain statement needs only its name, since the class's comment has its formula."""
    step = statement.step
    if step is None:
        return statement.text
    return step.name if len(step.statements) == 1 else f"{step.name}: {statement.text}"
