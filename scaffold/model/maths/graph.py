"""The value graph: what a prologue or an epilogue computes, with nothing about how."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum, Flag
from typing import NamedTuple, Protocol, TypeVar

from scaffold.model.maths.steps import Step


class Extent(Flag):
    """The axes along which a value changes."""

    SCALAR = 0
    ROW = 1
    COLUMN = 2
    FULL = 3

    @property
    def subscript(self) -> str:
        return {Extent.ROW: "[row]", Extent.COLUMN: "[column]", Extent.FULL: "[row, column]"}[self]


class Op(Enum):
    SOURCE = "the first value of x"
    LOAD = "a tensor"
    CONSTANT = "a number"
    SCALAR = "an argument at run time"
    ARITHMETIC = "+, -, * or /"
    CALL = "a function"


class Value:
    """Equal values of one program are one object, so these compare by identity."""

    __slots__ = ("args", "comparison", "extent", "halvings", "name", "op", "statement")

    def __init__(self, op: Op, name: str, args: tuple[Value, ...], extent: Extent, comparison: str = "") -> None:
        self.op, self.args, self.extent = op, args, extent
        self.name = name
        """The tensor, the digits, the scalar, the operator or the function."""
        self.comparison = comparison
        """For `where`: the comparison between its first two arguments."""
        self.halvings = 0
        """How often the source's width is halved to give this value's. A tensor may also be wider than the source."""
        self.statement = 0
        """The number of the first statement that computes it."""


class Statement(NamedTuple):
    name: str
    value: Value
    text: str
    step: Step | None
    """The step that it comes from."""


class Program(NamedTuple):
    items: tuple[str, ...]
    """Step names and statements, as the spec lists them."""
    statements: tuple[Statement, ...]
    source: Value
    tensors: Mapping[str, Value]
    """The inputs that it declares, in the order of their first use."""
    names: Mapping[str, Value]
    """The last value of each name that the spec can see."""
    outputs: Mapping[str, Value]
    """What is stored besides x."""

    @property
    def result(self) -> Value:
        return self.names["x"]

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple({each.step.name: each.step for each in self.statements if each.step}.values())

    @property
    def described(self) -> tuple[tuple[str, str], ...]:
        """For each item: a step's name and its maths, or the name that a statement assigns and the statement."""
        steps = {step.name: step.maths for step in self.steps}
        return tuple((item.partition("=")[0].strip(), steps.get(item, item)) for item in self.items)

    @property
    def values(self) -> list[Value]:
        """The values that a stored result depends on."""
        return in_order([self.result, *self.outputs.values()])

    @property
    def reduces_columns(self) -> bool:
        """Whether it reduces a value that is the same in every row. NumPy then needs that value once for each row."""
        return any(
            each.extent == Extent.ROW and each.args and each.args[0].extent == Extent.COLUMN for each in self.values
        )

    def calls(self, *functions: str) -> bool:
        return any(value.op is Op.CALL and value.name in functions for value in self.values)


class _HasArgs(Protocol):
    @property
    def args(self: Vertex) -> tuple[Vertex, ...]: ...


Vertex = TypeVar("Vertex", bound=_HasArgs)


def in_order(roots: Iterable[Vertex], known: Iterable[Vertex] = ()) -> list[Vertex]:
    """The roots and all that they depend on, each after its arguments. The search stops at what is `known`."""
    seen, order = set(known), []
    pending = [(root, False) for root in roots][::-1]
    while pending:
        vertex, is_ready = pending.pop()
        if is_ready:
            order.append(vertex)
        elif vertex not in seen:
            seen.add(vertex)
            pending += [(vertex, True), *((each, False) for each in reversed(vertex.args))]
    return order
