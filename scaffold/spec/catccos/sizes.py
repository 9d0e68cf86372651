"""Reads a user's formulas over the sizes of a run: the conditions in `requires`, and the sides of a shape."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from scaffold.errors import Problem
from scaffold.model.arch import MAX_RANKS, SERVER_RANKS
from scaffold.model.index import Index, from_syntax
from scaffold.model.limits import MAX_DIMENSION
from scaffold.model.patterns.routed import MOST_TOP_K
from scaffold.model.sizes import Condition
from scaffold.model.syntax import COMPARISONS, ExpressionError, Syntax, operator_of, parse_expression
from scaffold.spec.catccos.maths_keys import Written

MAX_EXPERTS = 1 << 16
_RANGES = {**dict.fromkeys("mnk", (1, MAX_DIMENSION)), "experts": (1, MAX_EXPERTS)}
_RANGES["top_k"] = (1, MOST_TOP_K)
_SHOWN_AROUND = 48


def pointing_at(text: Written, error: ExpressionError) -> Problem:
    """The error, with the expression and a mark under the place."""
    start = max(0, error.column - _SHOWN_AROUND) if len(text) > 2 * _SHOWN_AROUND else 0
    shown = "".join(each if each.isprintable() else "?" for each in text[start : start + 2 * _SHOWN_AROUND])
    lines = [f"Column {error.column + 1}: {error.cause}", f"    {shown}", f"    {' ' * (error.column - start)}^"]
    return Problem("\n".join(lines), error.hint, text.where)


class Formula(NamedTuple):
    value: Index
    least: int
    needs: tuple[Condition, ...] = ()
    """What must hold for it to be computed safely."""


def read_formula(text: str, variables: Collection[str], *, condition: bool) -> Formula:
    """Raises ExpressionError.

    The host class computes in unsigned 64-bit numbers, so nothing that could be negative or larger is accepted.
    """
    allowed = f"It may have {', '.join(variables)}, whole numbers and + - * / %"
    allowed += ", in comparisons that are joined by `and`, `or` and `not`." if condition else "."
    tree = _lower_case(parse_expression(text, allowed), variables)

    def least(most_ranks: int) -> int:
        ranges = {name: (1, most_ranks) if name == "ranks" else _RANGES[name] for name in variables}
        if condition:
            _check_condition(tree, ranges, allowed)
        return 0 if condition else _range(tree, ranges, allowed)[0]

    try:
        lowest, needs = least(MAX_RANKS), []
    except ExpressionError:  # One such as `8 - ranks` is safe on one server only.
        message = f"the spec's formulas allow at most {SERVER_RANKS} ranks"
        lowest, needs = least(SERVER_RANKS), [Condition.of(f"ranks <= {SERVER_RANKS}", message, "test.ranks")]
    return Formula(from_syntax(tree), lowest, tuple(needs))


def _lower_case(tree: Syntax, variables: Collection[str]) -> Syntax:
    """The manual writes the sizes as M, N and K too."""
    text = tree.text.lower() if tree.kind == "name" and tree.text.lower() in variables else tree.text
    return tree._replace(text=text, parts=tuple(_lower_case(part, variables) for part in tree.parts))


def _check_condition(tree: Syntax, variables: Mapping[str, tuple[int, int]], allowed: str) -> None:
    if tree.kind in ("unary", "binary") and operator_of(tree) in ("and", "or", "not"):
        for part in tree.parts:
            _check_condition(part, variables, allowed)
    elif tree.kind == "binary" and tree.text in COMPARISONS:
        for part in tree.parts:
            _range(part, variables, allowed)
    else:
        raise tree.error("This is not a comparison.", f"Write one such as `n % 16 == 0`. {allowed}")


def _range(tree: Syntax, variables: Mapping[str, tuple[int, int]], allowed: str) -> tuple[int, int]:
    operator = operator_of(tree)
    if tree.kind == "name" and tree.text in variables:
        return variables[tree.text]
    if tree.kind == "number" and tree.text.isdecimal():
        low = high = int(tree.text)
    elif tree.kind == "binary" and operator in "+-*/%":
        (a, b), (c, d) = (_range(part, variables, allowed) for part in tree.parts)
        if operator in "/%" and c == 0:
            raise tree.error("The divisor may be zero.", "Divide by a size or by a positive number.")
        if operator in "/%":
            low, high = (a // d, b // c) if operator == "/" else (0, min(b, d - 1))
        else:
            low, high = {"+": (a + c, b + d), "-": (a - d, b - c), "*": (a * c, b * d)}[operator]
    else:
        chain = "To compare three values, join two comparisons with `and`. " * (tree.text in COMPARISONS)
        raise tree.error(f"`{tree.text}` cannot be used here.", chain + allowed)
    if low < 0:
        raise tree.error("This difference may be negative.", "Add first, or move the term to the other side.")
    if high >> 63:
        raise tree.error("This may not fit in 63 bits.", "Use smaller numbers, or fewer factors.")
    return low, high
