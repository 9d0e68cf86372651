"""All the maths that a spec adds to its pattern, and the tensors that this declares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from scaffold.model.dtypes import FP32, INT8, INT32, UINT8, DType
from scaffold.model.index import Index, halved
from scaffold.model.maths.functions import FUNCTIONS, Kind
from scaffold.model.maths.graph import Extent, Op, Program, Value, in_order
from scaffold.model.maths.steps import StepTensor
from scaffold.model.reference import fills
from scaffold.model.tensors import Element, Tensor

_ALONG_ROWS = tuple(name for name, function in FUNCTIONS.items() if function.kind in (Kind.REDUCE, Kind.SPLIT))
REDUCTIONS = tuple(name for name, function in FUNCTIONS.items() if function.kind is Kind.REDUCE)
_EXTENTS = {
    Extent.FULL: ("a value for each element", "每个元素一个值"),
    Extent.ROW: ("a value for each row", "每行一个值"),
    Extent.COLUMN: ("a value for each column", "每列一个值"),
}


@dataclass(frozen=True)
class Maths:
    """A spec's prologue, epilogue, scalars and types. Two compare equal if their specs say the same."""

    prologue: Program | None = field(default=None, compare=False)
    epilogue: Program | None = field(default=None, compare=False)
    """Without dequant, which applies before the exchange."""
    written: tuple[tuple[str, ...], ...] = ()
    """The items of the prologue, those of the epilogue and the outputs, as the spec writes them."""
    scalars: tuple[tuple[str, float], ...] = ()
    """The name and the default of each scalar."""
    dtypes: tuple[tuple[str, DType], ...] = ()
    """The tensors that do not have the usual type."""

    @property
    def programs(self) -> tuple[Program, ...]:
        return tuple(each for each in (self.prologue, self.epilogue) if each)

    @property
    def has_custom_step(self) -> bool:
        return any(each.calls("custom") for each in self.programs)


def needs_whole_rows(program: Program) -> bool:
    """A tile is enough unless the maths looks along a row, or stores something of another shape than the product."""
    stored = (program.result, *program.outputs.values())
    return program.calls(*_ALONG_ROWS) or any(each.extent != Extent.FULL or each.halvings for each in stored)


def declared_tensors(
    program: Program, rows: Index, width: Index, experts: tuple[Index, ...], dtypes: Mapping[str, DType], shift: int = 0
) -> Iterator[Tensor]:
    """The program's inputs and then its outputs. A value that is halved `shift` times is `width` wide."""

    def shape_of(value: Value) -> tuple[Index, ...]:
        columns = halved(width, value.halvings - shift) if value.extent & Extent.COLUMN else Index(1)
        return {Extent.FULL: (rows, columns), Extent.ROW: (rows,)}.get(value.extent, (*experts, columns))

    known = {name: operand for step in program.steps for name, operand in step.operands.items()}
    positive = _positive_tensors(program)
    for name in dict.fromkeys([*(name for name in known if known[name].dtype), *program.tensors]):
        value = program.tensors[name]
        operand = known.get(name) or StepTensor(*_EXTENTS[value.extent], fills.fill_values)
        element = dtypes.get(name) or operand.dtype or Element.OUTPUT
        fill = (
            fills.fill_positive
            if name in positive
            else operand.fill
            if operand.dtype
            else fill_for(element, operand.fill)
        )
        yield Tensor(name, shape_of(value), element, operand.doc, operand.doc_zh, fill)
    for name, value in program.outputs.items():
        element = dtypes.get(name) or (FP32 if value.extent == Extent.ROW else Element.OUTPUT)
        yield Tensor(name, shape_of(value), element, f"the last value of {name}", f"{name} 的最终值", is_output=True)


def fill_for(element: Element | DType, usual: fills.Fill = fills.fill_values) -> fills.Fill:
    return fills.fill_whole_numbers if element in (INT8, INT32, UINT8) else usual


def _positive_tensors(program: Program) -> set[str]:
    """The tensors in a divisor, a root or a logarithm that does not depend on x."""
    names: set[str] = set()
    for value in program.values:
        divides = value.op is Op.ARITHMETIC and value.name == "/"
        if divides or (value.op is Op.CALL and FUNCTIONS[value.name].positive):
            leaves = in_order(value.args[-1:])
            if program.source not in leaves:
                names.update(each.name for each in leaves if each.op is Op.LOAD)
    return names
