"""From the items of a prologue or an epilogue to their value graph. Every error has its item and its column."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import or_

from scaffold.model.maths.functions import FUNCTIONS, Function, Kind
from scaffold.model.maths.graph import Extent, Op, Program, Statement, Value
from scaffold.model.maths.steps import DEQUANT, EPS, STEPS, Step
from scaffold.model.maths.widths import Width
from scaffold.model.syntax import COMPARISONS, ExpressionError, Syntax, parse_statement

MAX_NAME = 24
MAX_OPERATIONS = 200
MAX_HALVINGS = 3
LARGEST_FLOAT = 3.4028234e38
_SMALLEST_FLOAT = 1.1754944e-38
_ARITHMETIC = ("+", "-", "*", "/")
_SUBSCRIPTS = {("row",): Extent.ROW, ("column",): Extent.COLUMN, ("row", "column"): Extent.FULL}
_AS_A_TENSOR = "A tensor is written as {0}[column], {0}[row] or {0}[row, column]."


class ItemError(Exception):
    def __init__(self, item: int, error: ExpressionError) -> None:
        super().__init__(error.cause)
        self.item, self.error = item, error


def _functions() -> str:
    return ", ".join(name for name, function in FUNCTIONS.items() if function.public)


def allowed() -> str:
    return (
        f"A statement has numbers, names, tensors such as bias[column], + - * /, and these functions: {_functions()}."
    )


def is_float32(number: float) -> bool:
    return number == 0 or _SMALLEST_FLOAT <= abs(number) <= LARGEST_FLOAT


def build_program(
    items: Sequence[str], scalars: Collection[str] = (), taken: Mapping[str, str] = {}, steps: Mapping[str, Step] = {}
) -> Program:
    """`taken` says why a name cannot be that of a tensor, and `steps` replace the usual ones. Raises ItemError."""
    builder, steps = _Builder(scalars, taken), {DEQUANT.name: DEQUANT, **STEPS, **steps}
    for number, item in enumerate(items):
        try:
            step = steps.get(item)
            builder.add_step(step) if step else builder.add_statement(item)
            if number == len(items) - 1:
                builder.settle_widths()
        except ExpressionError as error:
            raise ItemError(number, error) from None
    outputs = {name: builder.names[name] for step in map(steps.get, items) if step for name in step.outputs}
    return Program(tuple(items), tuple(builder.statements), builder.source, builder.tensors, builder.names, outputs)


class _Builder:
    def __init__(self, scalars: Collection[str], taken: Mapping[str, str]) -> None:
        self.source = Value(Op.SOURCE, "x", (), Extent.FULL)
        self.names = {"x": self.source}
        self.tensors: dict[str, Value] = {}
        self.statements: list[Statement] = []
        self._scalars, self._taken = scalars, taken
        self._step: Step | None = None
        self._values: dict[object, Value] = {}
        self._widths = {self.source: Width.unknown()}
        self._usual_widths: dict[Value, Width] = {}
        """For each tensor, the width of x at its first use. It is the tensor's own, unless something decides that."""
        self._width_of_x = self._widths[self.source]

    def add_step(self, step: Step) -> None:
        if "eps" in self.names and any("eps" in text for text in step.statements):
            cause = f"The step {step.name} does not see the eps that a statement assigns."
            raise ExpressionError(0, cause, "Give it as `scalars: {eps: 1.0e-5}`, or write the step out.")
        outer, self._step = self.names, step
        self.names = {"x": outer["x"]}
        try:
            for text in step.statements:
                self.add_statement(text)
        except ExpressionError as error:
            hint = f"It stands for `{'; '.join(step.statements)}`. Write that out, and change it as you need."
            raise ExpressionError(0, f"The step {step.name} cannot stand here. {error.cause}", hint) from None
        self.names, self._step = {**outer, **{name: self.names[name] for name in ("x", *step.outputs)}}, None

    def add_statement(self, text: str) -> None:
        target, tree = parse_statement(text, allowed())
        check_name(target)
        if target.text in self._scalars:
            raise target.error(f"{target.text} is a scalar, which cannot be assigned.", "Choose another name.")
        value = self.names[target.text] = self._value(tree)
        if target.text == "x":
            self._width_of_x = self._widths.get(value, self._width_of_x)
        self.statements.append(Statement(target.text, value, " ".join(text.split()), self._step))

    def settle_widths(self) -> None:
        for tensor, usual in self._usual_widths.items():
            self._widths[tensor].tie(usual)
        for value, width in self._widths.items():
            value.halvings = width.relative_to(self._widths[self.source]) or 0
        halvings = [value.halvings for value in self._widths]
        if max(halvings) - min(halvings) > MAX_HALVINGS:
            cause = f"A row is halved {max(halvings) - min(halvings)} times over, and the limit is {MAX_HALVINGS}."
            raise ExpressionError(0, cause, "Take fewer halves of halves.")

    def _value(self, tree: Syntax) -> Value:
        if tree.kind == "number":
            return self._constant(tree, float(tree.text), is_zero=not tree.text.lower().split("e")[0].strip("0."))
        if tree.kind == "name":
            return self._named(tree)
        if tree.kind == "subscript":
            return self._tensor(tree)
        if tree.kind == "call":
            return self._call(tree)
        if tree.text in COMPARISONS:
            raise tree.error("A comparison can only be the first argument of where.", "Write where(a < b, c, d).")
        if tree.text not in _ARITHMETIC:
            hint = "To join comparisons, nest two calls of where." if tree.text not in ("%", "//") else allowed()
            raise tree.error(f"A statement has no operator `{tree.text}`.", hint)
        args = [self._value(part) for part in tree.parts]
        operator = tree.text
        if tree.kind == "unary":
            operator, args = "*", [*args, self._constant(tree, -1.0)]
        if operator == "/" and args[1].op is Op.CONSTANT and float(args[1].name) == 0:
            raise tree.error("This divides by zero.", "Change the divisor.")
        return self._operation(tree, Op.ARITHMETIC, operator, args)

    def _constant(self, tree: Syntax, number: float, is_zero: bool = True) -> Value:
        if not is_float32(number) or (number == 0 and not is_zero):
            what = "This number" if tree.kind == "number" else f"The value of this constant, {number:g},"
            raise tree.error(f"{what} is outside the range of fp32.", "Use 0, or a size from 1.2e-38 to 3.4e38.")
        return self._made(tree, Op.CONSTANT, repr(number), (), Extent.SCALAR)

    def _named(self, tree: Syntax) -> Value:
        name = tree.text
        if name in self.names:
            return self.names[name]
        if self._step and name in self._step.operands:  # With no subscript, it is a tensor of one value.
            return self.tensors.setdefault(name, self._made(tree, Op.LOAD, name, (), Extent.SCALAR))
        if name in self._scalars:
            return self._made(tree, Op.SCALAR, name, (), Extent.SCALAR)
        if self._step and name == "eps":
            return self._constant(tree, EPS)
        if name.lower() in ("inf", "infinity", "nan"):
            raise tree.error(f"There is no {name}.", "For a mask, use a large number, such as -1e30.")
        if name in FUNCTIONS:
            raise tree.error(f"{name} is a function.", f"Call it: {FUNCTIONS[name].signature}.")
        known = ", ".join([*self.names, *self._scalars])
        hint = f"{_AS_A_TENSOR.format(name)} A scalar is listed under `scalars`. These have a value: {known}."
        raise tree.error(f"{name} has no value here.", hint)

    def _tensor(self, tree: Syntax) -> Value:
        name = tree.text
        extent = _SUBSCRIPTS.get(tuple(part.text if part.kind == "name" else "" for part in tree.parts))
        if extent is None:
            at = next((part for part in tree.parts if part.text not in ("row", "column")), tree)
            raise at.error("These subscripts cannot be used.", _AS_A_TENSOR.format(name))
        if name == "x" or name in self._scalars or (name in self.names and name not in self.tensors):
            raise tree.error(f"{name} is not a tensor, so it takes no subscripts.", f"Write {name} alone.")
        if name in self._taken:
            raise tree.error(f"A tensor cannot be called {name}: {self._taken[name]}.", "Choose another name.")
        check_name(tree)
        if name not in self.tensors:
            self.tensors[name] = self._made(tree, Op.LOAD, name, (), extent)
            if extent & Extent.COLUMN:
                self._widths[self.tensors[name]] = Width.unknown()
                self._usual_widths[self.tensors[name]] = self._width_of_x
        if (earlier := self.tensors[name].extent) != extent:
            cause = f"{name}{extent.subscript} does not agree with the earlier {name}{earlier.subscript}."
            raise tree.error(cause, "A tensor has one shape. Give the other one a name of its own.")
        return self.tensors[name]

    def _call(self, tree: Syntax) -> Value:
        function = FUNCTIONS.get(tree.text)
        if function is None or not (function.public or self._step):
            step = f"{tree.text} is a step: give it an item of its own. " * (tree.text in STEPS)
            raise tree.error(f"There is no function {tree.text}.", f"{step}The functions are: {_functions()}.")
        if len(tree.parts) != len(function.parameters):
            cause = f"{function.name} takes {len(function.parameters)} argument{'s' * (len(function.parameters) > 1)}"
            whole_row = f" For a whole row there is row_{tree.text}(x)." * (f"row_{tree.text}" in FUNCTIONS)
            raise tree.error(f"{cause}, and has {len(tree.parts)}.", f"Write {function.signature}.{whole_row}")
        if function.kind is Kind.SELECT:
            condition, *choices = tree.parts
            if condition.kind != "binary" or condition.text not in COMPARISONS:
                hint = "Write where(a < b, c, d), with one of < <= > >= == !=. To join comparisons, nest two calls."
                raise condition.error("The first argument of where must be one comparison.", hint)
            args = [self._value(part) for part in (*condition.parts, *choices)]
            return self._operation(tree, Op.CALL, function.name, args, condition.text)
        args = [self._value(part) for part in tree.parts]
        if function.kind is Kind.MAP:
            return self._operation(tree, Op.CALL, function.name, args)
        return self._along_row(tree, function, args[0])

    def _along_row(self, tree: Syntax, function: Function, argument: Value) -> Value:
        if not argument.extent & Extent.COLUMN:
            cause = f"{function.name} works along a row, and its argument is the same in every column."
            raise tree.error(cause, "Give it a value that depends on x or on a tensor's [column].")
        if function.kind is Kind.REDUCE:
            return self._made(tree, Op.CALL, function.name, (argument,), Extent.ROW)
        half = self._made(tree, Op.CALL, function.name, (argument,), argument.extent)
        self._widths[half] = self._widths[argument].halved()
        return half

    def _operation(self, tree: Syntax, op: Op, name: str, args: list[Value], comparison: str = "") -> Value:
        """Element by element, so all its arguments that have columns must be equally wide."""
        if all(each.op is Op.CONSTANT for each in args) and name != "custom":
            return self._constant(tree, _folded(op, name, args, comparison))
        value = self._made(tree, op, name, tuple(args), reduce(or_, (each.extent for each in args)), comparison)
        for width in (self._widths[each] for each in args if each in self._widths):
            if difference := width.tie(self._widths.setdefault(value, width)):
                cause = f"One operand of `{tree.text}` is {2 ** abs(difference)} times as wide as another."
                raise tree.error(cause, "Take first_half or second_half of the wider one. A tensor has one width.")
        return value

    def _made(self, tree: Syntax, op: Op, name: str, args: tuple[Value, ...], extent: Extent, how: str = "") -> Value:
        key = (op, name, args, how)
        if key not in self._values:
            if args and sum(bool(value.args) for value in self._values.values()) >= MAX_OPERATIONS:
                cause = (
                    f"This is operation {MAX_OPERATIONS + 1}, and a prologue or an epilogue may have {MAX_OPERATIONS}."
                )
                raise tree.error(cause, "Simplify the maths, or leave a part of it to another operator.")
            self._values[key] = Value(op, name, args, extent, how)
            self._values[key].statement = len(self.statements)
        return self._values[key]


def _folded(op: Op, name: str, args: list[Value], comparison: str) -> float:
    """An operation on constants. NumPy is imported only for a function, which is rare."""
    numbers = [float(each.name) for each in args]
    if op is Op.ARITHMETIC:
        a, b = numbers
        return a / b if name == "/" else {"+": a + b, "-": a - b, "*": a * b}[name]
    from scaffold.model.maths.evaluate import apply

    number = float(apply(Value(op, name, (), Extent.SCALAR, comparison), numbers).value)
    return float(f"{number:.9g}") if math.isfinite(number) else number


def check_name(tree: Syntax) -> None:
    if not tree.text[0].isalpha():
        raise tree.error(f"The name {tree.text} does not start with a letter.", "Choose another.")
    if len(tree.text) > MAX_NAME:
        raise tree.error(f"The name has {len(tree.text)} characters.", f"Keep it to {MAX_NAME}.")
    if tree.text in ("and", "or", "not"):
        raise tree.error(f"`{tree.text}` is an operator.", "Choose another name.")
