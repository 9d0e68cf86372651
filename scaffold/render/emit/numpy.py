"""Prints a prologue or an epilogue as Python, for the example's data script. Each statement is one line of it."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from scaffold.model.maths.functions import COMPARISON_UFUNCS, FUNCTIONS
from scaffold.model.maths.graph import Extent, Program
from scaffold.model.maths.steps import EPS
from scaffold.model.syntax import PRECEDENCE, Syntax, parse_statement
from scaffold.render.emit.cpp_names import NameScope
from scaffold.render.emit.source import source_of

_ROOM = 116
_TAKEN = (
    *keyword.kwlist,
    "given",
    "tensors",
    "scalars",
    "expert",
    "rows",
    "len",
    "Bounded",
    "np",
    "custom",
    "l",
    "I",
    "O",
)
_UNARY = max(PRECEDENCE.values())


def functions_of(program: Program) -> list[Callable[..., Any]]:
    """The functions that the printed statements call, whether or not their results are stored."""
    trees = [parse_statement(each.text, "")[1] for each in program.statements]
    called = (part.text for tree in trees for part in _walk(tree) if part.kind == "call")
    return [FUNCTIONS[name].reference for name in dict.fromkeys(called)]


def _walk(tree: Syntax) -> Iterator[Syntax]:
    for part in tree.parts:
        yield from _walk(part)
    yield tree


def emit_statements(program: Program, scalars: Collection[str]) -> list[str]:
    """The body of a function of `x` and `given`. It returns the last x and the outputs, by name."""
    scope = NameScope([*_TAKEN, *(each.reference.__name__ for each in FUNCTIONS.values())])

    def text(tree: Syntax, in_step: bool, weaker: int = 0) -> str:
        if tree.kind == "number":
            return tree.text.lstrip("0") or "0" if tree.text.isdecimal() else repr(float(tree.text))
        if tree.kind == "subscript" or (tree.kind == "name" and tree.text in scalars):
            return f'given["{tree.text}"]'
        if tree.kind == "name":
            return repr(EPS) if in_step and tree.text == "eps" else scope.name(tree.text, tree.text)
        if tree.kind == "unary":
            return f"-{text(tree.parts[0], in_step, _UNARY)}"
        if tree.kind == "call":
            args = [text(part, in_step) for part in tree.parts]
            args += ["custom", 'scalars["<roundoff>"]'] * (tree.text == "custom")
            return f"{FUNCTIONS[tree.text].reference.__name__}({', '.join(args)})"
        if tree.text in COMPARISON_UFUNCS:
            return f"{text(tree.parts[0], in_step)}, np.{COMPARISON_UFUNCS[tree.text]}, {text(tree.parts[1], in_step)}"
        strength = PRECEDENCE[tree.text]
        whole = f"{text(tree.parts[0], in_step, strength - 1)} {tree.text} {text(tree.parts[1], in_step, strength)}"
        return f"({whole})" if strength <= weaker else whole

    lines, wanted = list[str](), {"x", *program.outputs}
    for each in reversed(program.statements):
        tree = parse_statement(each.text, "")[1]
        line = f"{scope.name(each.name, each.name)} = {text(tree, each.step is not None)}"
        suppressed = ["E501"] * (len(line) > _ROOM) + ["F841"] * (each.name not in wanted)
        lines.insert(0, f"{line}  # noqa: {', '.join(suppressed)}  # fmt: skip" if suppressed else line)
        wanted = (wanted - {each.name}) | {part.text for part in _walk(tree) if part.kind == "name"}
    entries = [f'"{name}": {scope.name(name, name)}' for name in ("x", *program.outputs)]
    line = f"return {{{', '.join(entries)}}}"
    return lines + ([line] if len(line) <= _ROOM else ["return {", *(f"    {each}," for each in entries), "}"])


class PlainStep(NamedTuple):
    definition: str
    """Empty for the custom step, which the script imports."""
    call: str


def emit_plain_steps(program: Program, grouped: bool) -> list[PlainStep]:
    """Where one tolerance covers the whole epilogue, each step is a function of plain arrays."""
    steps = []
    for each in program.statements:
        assert each.step
        name, tree = each.step.name, parse_statement(each.text, "")[1]
        if tree.kind == "call":
            source = "" if name == "custom" else source_of(FUNCTIONS[tree.text].reference).partition("\n")[2]
            steps.append(PlainStep(source, f'{name}(result["d"])'))
            continue
        whole = program.tensors[name].extent == Extent.FULL
        part = '[: len(result["d"])]' if whole else '[result["expert"]]' * grouped
        source = f"def {name}(x: np.ndarray, operand: np.ndarray) -> np.ndarray:\n"
        source += f"    return np.asarray(x {tree.text} operand)"
        steps.append(PlainStep(source, f'{name}(result["d"], inputs[rank]["{name}"]{part})'))
    return steps
