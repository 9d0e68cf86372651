"""Selects instructions. Functions expand to Ascend C's, halves become offsets of loads, and broadcasts are explicit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache

from scaffold.model.dtypes import E4M3, FP16, FP32, HIF8, INT4, INT8, INT32, UINT8, DType
from scaffold.model.lower.plan import RESULT, SOURCE, Port, Scalar, Shape
from scaffold.model.maths.build import LARGEST_FLOAT
from scaffold.model.maths.functions import FUNCTIONS, Function, Kind
from scaffold.model.maths.graph import Extent, Op, Program, Statement, Value
from scaffold.model.syntax import Syntax, parse_expression

UNPACK, SPREAD, ROUND = -2, -1, 1 << 30
"""In place of a statement's number, for what comes before all statements and after them."""
SHAPES = {Extent.FULL: Shape.FULL, Extent.COLUMN: Shape.COLUMN, Extent.ROW: Shape.ROW}
_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}
_OPERATORS = {opcode: operator for operator, opcode in _ARITHMETIC.items()}
_COMMUTATIVE = ("Add", "Mul", "Min", "Max")
_COMPARE_MODES = {"<": "LT", "<=": "LE", ">": "GT", ">=": "GE", "==": "EQ", "!=": "NE"}
_MIRRORED = {"LT": "GT", "GT": "LT", "LE": "GE", "GE": "LE"}
_IDENTITIES = {"Add": 0.0, "Max": -LARGEST_FLOAT}
_START = Fraction(0)


class Node:
    """One instruction and the value that it gives, with no buffer yet. A load and a store are nodes too."""

    def __init__(self, opcode: str, sources: tuple[Term, ...], shape: Shape, dtype: DType | None, mode: str) -> None:
        self.opcode, self.sources, self.shape, self.dtype, self.mode = opcode, sources, shape, dtype, mode
        self.args = tuple(each for each in sources if isinstance(each, Node))
        self.place = (0, 0)
        """Its statement's number, and then its own: the order in which nodes run."""
        self.statement: Statement | None = None
        self.name = ""
        """Set if it is the value of its statement."""
        self.port: Port | None = None
        """For a load, a store, and the instructions next to those: the tensor."""
        self.offset = _START
        self.halvings = 0
        """For a node that ends a sweep: the width of that sweep."""

    @property
    def visits(self) -> Shape:
        return self.args[0].shape if self.shape is Shape.BITS else self.shape


Term = Node | Scalar


def constant(number: float) -> Scalar:
    return Scalar("constant", repr(number))


def select_instructions(programs: Sequence[Program], ports: Sequence[Port]) -> list[Node]:
    """The stores, from which all other nodes can be reached."""
    return _Selector(programs, ports).stores()


@cache
def _formula(function: Function) -> Syntax:
    return parse_expression(function.formula, "")


class _Selector:
    def __init__(self, programs: Sequence[Program], ports: Sequence[Port]) -> None:
        self._programs = programs
        self._ports = {port.name: port for port in ports}
        self._statements = [statement for program in programs for statement in program.statements]
        self._nodes: dict[object, Node] = {}
        self._terms: dict[tuple[Value, Fraction], Term] = {}
        self._number = UNPACK
        """The number of the statement that is being lowered."""

    def stores(self) -> list[Node]:
        last = self._programs[-1]
        values = {RESULT: last.result, **last.outputs} if RESULT in self._ports else last.outputs
        return [self._store(self._ports[name], self._term(-1, value, _START)) for name, value in values.items()]

    def _term(self, program: int, value: Value, offset: Fraction) -> Term:
        """`program` counts from the end. `offset` is where in the value's own row the sweep starts."""
        offset = offset if value.extent & Extent.COLUMN else _START
        if (value, offset) not in self._terms:
            self._terms[value, offset] = self._leaf(program, value, offset) or self._computed(program, value, offset)
        return self._terms[value, offset]

    def _leaf(self, program: int, value: Value, offset: Fraction) -> Term | None:
        if value.op is Op.CONSTANT:
            return constant(float(value.name))
        if value.op is Op.SCALAR:
            return Scalar("argument", value.name)
        if value.op is Op.LOAD and value.extent == Extent.SCALAR:
            return Scalar("tensor", value.name)
        if self._is_whole_sum(program, value):
            return self._whole_sum(self._ports[value.args[1].name], offset)
        if value.op is Op.SOURCE and -program < len(self._programs):
            return self._term(program - 1, self._programs[program - 1].result, offset)
        if value.op in (Op.SOURCE, Op.LOAD):
            return self._load(self._ports[SOURCE if value.op is Op.SOURCE else value.name], offset)
        if value.op is Op.CALL and FUNCTIONS[value.name].kind is Kind.SPLIT:
            width = Fraction(2) ** -value.halvings
            return self._term(program, value.args[0], offset + width * (value.name == "second_half"))
        return None

    def _computed(self, program: int, value: Value, offset: Fraction) -> Term:
        args = [self._term(program, each, offset) for each in value.args]
        self._number = sum(len(each.statements) for each in self._programs[:program]) + value.statement
        if value.op is Op.ARITHMETIC:
            term = self._binary(_ARITHMETIC[value.name], *args)
        elif FUNCTIONS[value.name].kind is Kind.SELECT:
            term = self._select(_COMPARE_MODES[value.comparison], *args)
        elif FUNCTIONS[value.name].kind is Kind.REDUCE:
            term = self._reduce(FUNCTIONS[value.name], args[0], value.args[0].halvings)
        else:
            term = self._call(FUNCTIONS[value.name], args)
        statement = self._statements[self._number]
        if isinstance(term, Node) and statement.value is value and term.place[0] == self._number:
            term.name = statement.name
        return term

    def _node(
        self,
        opcode: str,
        sources: Sequence[Term],
        shape: Shape,
        mode: str = "",
        dtype: DType | None = FP32,
        tag: object = None,
    ) -> Node:
        """Equal instructions are one node, unless their tags differ. It runs with the first statement that needs it."""
        key = (opcode, tuple(sources), shape, mode, dtype, tag)
        if key not in self._nodes:
            self._nodes[key] = Node(opcode, tuple(sources), shape, dtype, mode)
            self._nodes[key].place = (ROUND + 1, len(self._nodes))
        node = self._nodes[key]
        if self._number < node.place[0]:
            node.place = (self._number, node.place[1])
            node.statement = self._statements[self._number] if 0 <= self._number < ROUND else None
        return node

    def _is_whole_sum(self, program: int, value: Value) -> bool:
        """Whether it adds a bias to the int32 product, which only dequant does."""
        on_source = value.name == "+" and value.args[0].op is Op.SOURCE and -program == len(self._programs)
        return on_source and self._ports[SOURCE].dtype == INT32

    def _whole_sum(self, bias: Port, offset: Fraction) -> Node:
        """In int32, because fp32 would round each of the two before they cancel."""
        product = self._loaded(self._ports[SOURCE], offset)
        total = self._node("WholeColumns", (product, self._loaded(bias, offset)), Shape.FULL, "Add", INT32)
        return self._unpacked(total, self._ports[SOURCE], offset)

    def _load(self, port: Port, offset: Fraction) -> Node:
        return self._unpacked(self._loaded(port, offset), port, offset)

    def _loaded(self, port: Port, offset: Fraction) -> Node:
        self._number = UNPACK
        node = self._node("load", (), SHAPES[port.extent], dtype=port.dtype, tag=(port, offset))
        node.port, node.offset = port, offset
        return node

    def _unpacked(self, node: Node, port: Port, offset: Fraction) -> Node:
        shape = node.shape
        if port.dtype in (INT8, INT4):
            node = self._node("Cast", (node,), shape, "NONE", FP16)
        if port.dtype != FP32:
            node = self._node("Cast", (node,), shape, "RINT" if port.dtype == INT32 else "NONE")
        node.port, node.offset = port, offset
        return node

    def _store(self, port: Port, term: Term) -> Node:
        self._number, shape = ROUND, SHAPES[port.extent]
        node = self._spread(term, shape)
        if port.dtype == INT8:
            # No Cast goes from float to int8. Rounding to a whole number first keeps the way through half exact.
            node = self._node("Cast", (self._node("Cast", (node,), shape, "RINT"),), shape, "RINT", FP16)
        if port.dtype == E4M3:  # It has no infinity, so Cast would make NaN of what is too large.
            node = self._node("Maxs", (self._node("Mins", (node, constant(448.0)), shape), constant(-448.0)), shape)
        if port.dtype == FP32:
            node = self._node("Muls", (node, constant(1.0)), shape, tag=port)
        else:
            node = self._node("Cast", (node,), shape, "ROUND" if port.dtype == HIF8 else "RINT", port.dtype, tag=port)
        store = self._node("store", (node,), shape, dtype=port.dtype)
        node.port = store.port = port
        store.halvings = port.halvings
        return store

    def _call(self, function: Function, args: Sequence[Term]) -> Term:
        if function.formula:
            return self._expanded(_formula(function), dict(zip(function.parameters, args, strict=True)))
        if len(args) == 2:
            return self._binary(function.instruction, *args)
        node = self._spread(args[0], _widest(args))
        return self._node(function.instruction, (node,), node.shape, "RINT" if function.instruction == "Cast" else "")

    def _expanded(self, tree: Syntax, names: Mapping[str, Term]) -> Term:
        if tree.kind == "name":
            return names[tree.text]
        if tree.kind in ("number", "unary"):
            return constant(-float(tree.parts[0].text) if tree.parts else float(tree.text))
        args = [self._expanded(part, names) for part in tree.parts]
        if tree.kind == "call":
            return self._call(FUNCTIONS[tree.text], args)
        return self._binary(_ARITHMETIC[tree.text], *args)

    def _binary(self, opcode: str, left: Term, right: Term) -> Term:
        if isinstance(left, Scalar) and isinstance(right, Scalar) and opcode in _OPERATORS:
            return Scalar("operator", _OPERATORS[opcode], (left, right))
        if opcode in _COMMUTATIVE and _rank(left) < _rank(right):
            left, right = right, left
        shape = _widest((left, right))
        if isinstance(left, Scalar) and opcode == "Sub":
            return self._binary("Add", self._binary("Mul", right, constant(-1.0)), left)
        first = self._spread(left, shape)
        if isinstance(right, Scalar):
            number = float(right.text) if right.kind == "constant" else None
            if opcode == "Sub":
                opcode, right = "Add", Scalar("operator", "-", (right,)) if number is None else constant(-number)
            elif opcode == "Div" and number and abs(math.frexp(number)[0]) == 0.5:
                opcode, right = "Mul", constant(1 / number)
            if opcode != "Div":
                return self._node(f"{opcode}s", (first, right), shape)
        elif right.shape is not shape:
            if right.shape is Shape.COLUMN:
                return self._node("Columns", (first, right), shape, opcode)
            return self._node("Rows", (first, self._blocks(right)), shape, opcode)
        return self._node(opcode, (first, self._spread(right, shape)), shape)

    def _select(self, mode: str, a: Term, b: Term, chosen: Term, otherwise: Term) -> Node:
        shape = _widest((a, b, chosen, otherwise))
        if isinstance(a, Scalar):
            a, b, mode = b, a, _MIRRORED.get(mode, mode)
        compared = (self._spread(a, shape), b if isinstance(b, Scalar) else self._spread(b, shape))
        bits = self._node("CompareScalar" if isinstance(b, Scalar) else "Compare", compared, Shape.BITS, mode, UINT8)
        last = otherwise if isinstance(otherwise, Scalar) else self._spread(otherwise, shape)
        return self._node("Select", (bits, self._spread(chosen, shape), last), shape)

    def _reduce(self, function: Function, term: Term, halvings: int) -> Term:
        """Each piece of a row goes into 64 lanes, which are joined once the sweep has ended."""
        join, piece = function.instruction, self._spread(term, Shape.FULL)
        lanes = self._node("Duplicate", (constant(_IDENTITIES[join]),), Shape.LANES, tag=(piece, halvings))
        lanes = self._node("Accumulate", (lanes, piece), Shape.LANES, join)
        lanes.halvings = halvings
        total = self._node("Total", (lanes,), Shape.ROW, join)
        return self._expanded(_formula(function), {"total": total, "width": Scalar("width", str(halvings))})

    def _spread(self, term: Term, shape: Shape) -> Node:
        if isinstance(term, Scalar):
            return self._node("Duplicate", (term,), shape)
        if term.shape is shape:
            return term
        if term.shape is Shape.COLUMN:
            return self._node("SpreadColumns", (term,), shape)
        return self._node("SpreadRows", (self._blocks(term),), shape)

    def _blocks(self, row_values: Node) -> Node:
        """Eight copies of each row's value, which an instruction can then read again and again."""
        number, self._number = self._number, SPREAD if row_values.port else self._number
        blocks = self._node("Brcb", (row_values,), Shape.BLOCKS)
        blocks.port, self._number = row_values.port, number
        return blocks


def _rank(term: Term) -> int:
    return 0 if isinstance(term, Scalar) else 2 if term.shape is Shape.FULL else 1


def _widest(terms: Sequence[Term]) -> Shape:
    """A function of scalars alone is computed once for each row, since the scalar unit has no such functions."""
    shapes = {term.shape for term in terms if isinstance(term, Node)} or {Shape.ROW}
    return shapes.pop() if len(shapes) == 1 else Shape.FULL
