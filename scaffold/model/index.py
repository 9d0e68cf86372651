"""Index expressions: whole-number formulas over a run's sizes. They evaluate, negate and print as C++ or Python."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

from scaffold.model.syntax import COMPARISONS, PRECEDENCE, Syntax, operator_of, parse_expression

_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "min": min,
    "max": max,
    "gcd": math.gcd,
}
_CALLS = ("min", "max", "gcd")
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "==", "and": "or", "or": "and"}
_CPP = {
    "and": "&&",
    "or": "||",
    "where": "{0} ? {1} : {2}",
    "min": "std::min<uint64_t>",
    "max": "std::max<uint64_t>",
    "gcd": "std::gcd",
}
_PYTHON = {"/": "//", "where": "{1} if {0} else {2}", "gcd": "math.gcd"}
_TIGHTEST = 9


class Index(NamedTuple):
    """A number, a variable, or an operation on its operands. `/` rounds down; no value may be negative.

    This package's own formulas may also call min(a, b), max(a, b), gcd(a, b), ceil_div(a, b) and where(test, a, b).
    """

    head: int | str
    operands: tuple[Index, ...] = ()

    def evaluate(self, variables: Mapping[str, int]) -> int:
        if isinstance(self.head, int):
            return self.head
        if not self.operands:
            return variables[self.head]
        if self.head == "where":
            return self.operands[1 if self.operands[0].evaluate(variables) else 2].evaluate(variables)
        values = (operand.evaluate(variables) for operand in self.operands)
        if self.head in ("and", "or"):
            return all(values) if self.head == "and" else any(values)
        return _OPERATIONS[self.head](*values)

    @property
    def is_condition(self) -> bool:
        return self.head in _OPPOSITES

    @property
    def negated(self) -> Index:
        """The condition that holds just when this one does not."""
        operands = self.operands if self.head in COMPARISONS else tuple(each.negated for each in self.operands)
        return Index(_OPPOSITES[str(self.head)], operands)

    def walk(self) -> Iterator[Index]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @property
    def variables(self) -> set[str]:
        return {each.head for each in self.walk() if isinstance(each.head, str) and not each.operands}

    def substituted(self, values: Mapping[str, Index]) -> Index:
        if not self.operands:
            return values.get(str(self.head), self)
        return Index(self.head, tuple(operand.substituted(values) for operand in self.operands))

    def printed(self, spellings: Mapping[str, str]) -> str:
        """`spellings` replaces variables and operators."""
        head = spellings.get(str(self.head), str(self.head))
        if not self.operands:
            return head
        if self.head in _CALLS:
            return f"{head}({', '.join(each.printed(spellings) for each in self.operands)})"
        if self.head == "where":
            parts = (("{}" if each._strength else "({})").format(each.printed(spellings)) for each in self.operands)
            return spellings.get("where", _PYTHON["where"]).format(*parts)
        left, right = self.operands
        # Compilers warn of `a && b || c`, so mixed logic gets parentheses that it does not need.
        mixed = [self.head == "or" and each.head == "and" for each in self.operands]
        needed = (left._strength < self._strength or mixed[0], right._strength <= self._strength or mixed[1])
        texts = (each.printed(spellings) for each in self.operands)
        return f" {head} ".join(f"({text})" if wrap else text for text, wrap in zip(texts, needed, strict=True))

    @property
    def _strength(self) -> int:
        if not self.operands or self.head in _CALLS:
            return _TIGHTEST
        return 0 if self.head == "where" else PRECEDENCE[str(self.head)]

    @property
    def cpp(self) -> str:
        return self.printed(_CPP)

    @property
    def python(self) -> str:
        return self.printed(_PYTHON)

    def __str__(self) -> str:
        return self.printed({})


def index(formula: str, **values: Index | int) -> Index:
    """One of this package's own formulas, with `values` in place of the variables that they name."""
    given = {name: Index(value) if isinstance(value, int) else value for name, value in values.items()}
    return _parsed(formula).substituted(given) if given else _parsed(formula)


@lru_cache(maxsize=256)
def _parsed(formula: str) -> Index:
    return from_syntax(parse_expression(formula, ""))


def from_syntax(tree: Syntax) -> Index:
    if tree.kind == "unary":
        return from_syntax(tree.parts[0]).negated
    if tree.kind == "binary":
        return Index(operator_of(tree), tuple(map(from_syntax, tree.parts)))
    if tree.kind == "call":
        operands = tuple(map(from_syntax, tree.parts))
        if tree.text == "ceil_div":
            return index("(a + b - 1) / b", a=operands[0], b=operands[1])
        return Index(tree.text, operands)
    return Index(int(tree.text) if tree.kind == "number" else tree.text)


def total(terms: Iterable[Index]) -> Index:
    return reduce(lambda left, right: Index("+", (left, right)), terms)


def product(*factors: Index | int) -> Index:
    """As one chain of multiplications, which prints with no needless parentheses."""

    def times(left: Index, right: Index) -> Index:
        return Index("*", (times(left, right.operands[0]), right.operands[1]) if right.head == "*" else (left, right))

    return reduce(times, (Index(each) if isinstance(each, int) else each for each in factors))


def halved(size: Index, times: int) -> Index:
    """A negative `times` doubles it."""
    if times == 0:
        return size
    return Index("/", (size, Index(2**times))) if times > 0 else product(2**-times, size)
