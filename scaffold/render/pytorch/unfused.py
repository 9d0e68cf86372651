"""Prints a prologue, a dequant or an epilogue as the lines of PyTorch that a model would have in its place."""

from __future__ import annotations

import keyword
from collections.abc import Iterator
from functools import cached_property

from scaffold.model.maths.graph import Extent, Program, Statement
from scaffold.model.maths.steps import EPS
from scaffold.model.operator import Operator
from scaffold.model.quantisation import shared_scales
from scaffold.model.syntax import PRECEDENCE, Syntax, parse_statement
from scaffold.render.emit.cpp_names import NameScope

_ROOM = 116
_OWN_NAMES = """torch F dist dtype x expert routing slots ids capacity hidden_scale m n k ranks experts len min max
l I O custom all_reduce reduce_scatter all_gather all_to_all Routing grouped_matmul swiglu stored unpacked
group step rows_to_columns columns_to_rows"""
_CALLS = {
    "relu": "F.relu({0})",
    "gelu": 'F.gelu({0}, approximate="tanh")',
    "silu": "F.silu({0})",
    "min": "torch.minimum({0}, {1})",
    "max": "torch.maximum({0}, {1})",
    "clip": "torch.clamp({0}, {1}, {2})",
    "where": "torch.where({0}, {1}, {2})",
    "row_sum": "torch.sum({0}, -1, keepdim=True)",
    "row_mean": "torch.mean({0}, -1, keepdim=True)",
    "row_max": "torch.amax({0}, -1, keepdim=True)",
    "first_half": "torch.chunk({0}, 2, -1)[0]",
    "second_half": "torch.chunk({0}, 2, -1)[1]",
    "custom": "torch.from_numpy(custom({0}.numpy()))",
}
"""Any other function has the same name in torch."""
_STEPS = {
    "rmsnorm": "F.rms_norm(x, x.shape[-1:], eps={eps}) * {gamma}",
    "layernorm": "F.layer_norm(x, x.shape[-1:], eps={eps}) * {gamma} + {beta}",
    "swiglu": "swiglu(x)",
}


class Unfused:
    """All lines belong to one function. Its values are float32, in shapes that broadcast against x."""

    def __init__(self, op: Operator) -> None:
        self._op = op
        self._scope = NameScope([*keyword.kwlist, *_OWN_NAMES.split()])
        self._scalars = dict(op.maths.scalars)

    @cached_property
    def before_quant(self) -> Program:
        return shared_scales.before_quant(self._op)

    def variable(self, name: str) -> str:
        """For a tensor or a scalar."""
        return self._scope.name(name, name)

    def lines(self, program: Program, *, by_expert: bool) -> list[str]:
        """`by_expert` says that x has only the rows in use, and that `expert` has the expert of each."""
        lines, used = list[str](), {"x", *program.outputs}
        for each in reversed(program.statements):
            tree = parse_statement(each.text, "")[1]
            is_done = each.step and each.step.name in _STEPS and each.text != each.step.statements[-1]
            if each.name in used and not is_done:
                lines.insert(0, f"{self._value(each.name, program)} = {self._expression(each, tree, program)}")
                used = (used - {each.name}) | set(_names(tree))
        lines[:0] = (self._operand(name, program, by_expert) for name in program.tensors if name in used)
        rows = (self.variable(name) for name, value in program.outputs.items() if value.extent == Extent.ROW)
        to_each_row = ".expand(len(x), 1)" * program.reduces_columns
        lines += (f"{name} = {name}{to_each_row}.squeeze(1)" for name in rows)
        return [line if len(line) <= _ROOM else f"{line}  # noqa: E501  # fmt: skip" for line in lines]

    def _operand(self, name: str, program: Program, by_expert: bool) -> str:
        extent, rows = program.tensors[name].extent, ": len(x)" if by_expert else ":"
        if extent == Extent.ROW:
            part = f"[{rows}, None]"
        else:
            part = "" if not by_expert else f"[{rows}]" if extent == Extent.FULL else "[expert]"
        return f"{self.variable(name)} = {self.variable(name)}{part}.float()"

    def _value(self, name: str, program: Program) -> str:
        if name == "x":
            return name
        is_shared = name in program.tensors or name in program.outputs or name in self._scalars
        return self.variable(name) if is_shared else self._scope.name((name, program is self._op.maths.epilogue), name)

    def _expression(self, statement: Statement, whole: Syntax, program: Program) -> str:
        eps = self.variable("eps") if "eps" in self._scalars else repr(EPS)
        if (step := statement.step) and step.name in _STEPS:
            return _STEPS[step.name].format(eps=eps, **{name: self.variable(name) for name in step.operands})

        def tensor(tree: Syntax, weaker: int = 0) -> str:
            """PyTorch's functions take no plain numbers."""
            return f"torch.tensor({text(tree)})" if is_number(tree) else text(tree, weaker)

        def is_number(tree: Syntax) -> bool:
            if tree.kind == "name":
                return tree.text in self._scalars or (bool(step) and tree.text == "eps")
            return tree.kind not in ("subscript", "call") and all(map(is_number, tree.parts))

        def text(tree: Syntax, weaker: int = 0) -> str:
            if tree.kind == "number":
                return repr(float(tree.text)).replace("+", "")
            if tree.kind in ("name", "subscript"):
                return eps if step and tree.text == "eps" else self._value(tree.text, program)
            if tree.kind == "unary":
                return f"-{text(tree.parts[0], max(PRECEDENCE.values()))}"
            if tree.kind == "call":
                return _CALLS.get(tree.text, f"torch.{tree.text}({{0}})").format(*map(tensor, tree.parts))
            strength = PRECEDENCE[tree.text]
            both = f"{text(tree.parts[0], strength - 1)} {tree.text} {text(tree.parts[1], strength)}"
            return f"({both})" if strength <= weaker else both

        return tensor(whole)


def _names(tree: Syntax) -> Iterator[str]:
    if tree.kind in ("name", "subscript"):
        yield tree.text
    else:
        yield from (name for part in tree.parts for name in _names(part))
