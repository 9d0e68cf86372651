"""The parser of everything that a spec writes as an expression: statements, conditions and shapes.

It only builds a tree. Nothing that a user writes is executed.
"""

from __future__ import annotations

import re
from typing import NamedTuple

MAX_LENGTH = 400
MAX_NESTING = 24

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
PRECEDENCE = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
"""Of the binary operators, which all group from the left."""
_NOT, _SIGN = 3, 7

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[A-Za-z_][A-Za-z0-9_]*)"
    r"|(?P<symbol>\*\*|//|&&|\|\||[-+*/<>=!]=|\S))"
)
_SPELLINGS = {"&&": "and", "||": "or", "//": "/"}
_POWER = "There is no power operator. Write x * x, sqrt(x) or exp(y * log(x))."
_HINTS = {
    "**": _POWER,
    "^": _POWER,
    "=": "To compare two values, write `==`. A single `=` follows only the name that a statement assigns.",
    ";": "Give each statement an item of its own in the list.",
    "?": "Write where(a < b, c, d).",
    "if": "Write where(a < b, c, d).",
    ".": "There are no methods or modules. Call a function by its name alone, as in exp(x).",
    "@": "The pattern does the matrix product. A statement works on its result.",
    **{f"{op}=": f"Write it out: x = x {op} y." for op in "+-*/"},
}


class ExpressionError(Exception):
    """`column` counts the expression's characters from 0."""

    def __init__(self, column: int, cause: str, hint: str) -> None:
        super().__init__(cause)
        self.column, self.cause, self.hint = column, cause, hint


class Syntax(NamedTuple):
    kind: str
    """number, name, unary, binary, call or subscript. A token may also be a symbol, or the end."""
    text: str
    """The digits, the name or the operator."""
    column: int
    parts: tuple[Syntax, ...] = ()

    def error(self, cause: str, hint: str) -> ExpressionError:
        return ExpressionError(self.column, cause, hint)


def parse_expression(text: str, allowed: str) -> Syntax:
    """`allowed` is a sentence that says what may be written here, for errors."""
    return _Parser(text, allowed).whole()


def parse_statement(text: str, allowed: str) -> tuple[Syntax, Syntax]:
    """The name before the `=`, and the expression after it."""
    parser = _Parser(text, allowed)
    name = parser.take()
    if name.kind != "name" or parser.next.text != "=":
        at = parser.next if name.kind == "name" else name
        raise at.error("A statement starts with a name and `=`.", _HINTS.get(at.text, "Write it as `x = ...`."))
    parser.take()
    return name, parser.whole()


class _Parser:
    def __init__(self, text: str, allowed: str) -> None:
        if len(text) > MAX_LENGTH:
            cause = f"The expression has {len(text)} characters, and the limit is {MAX_LENGTH}."
            raise ExpressionError(MAX_LENGTH, cause, "Split it into shorter ones.")
        self._allowed = allowed
        self._tokens = [*map(_token, _TOKEN.finditer(text)), Syntax("end", "", len(text.rstrip()))][::-1]

    @property
    def next(self) -> Syntax:
        return self._tokens[-1]

    def take(self) -> Syntax:
        return self._tokens.pop() if len(self._tokens) > 1 else self.next

    def whole(self) -> Syntax:
        tree = self._expression(0, 0)
        if self.next.kind != "end":
            raise self._unexpected("an operator")
        return tree

    def _expression(self, weaker: int, nesting: int) -> Syntax:
        """Reads on while the operators bind more tightly than `weaker`."""
        if nesting > MAX_NESTING:
            raise self.next.error(f"The expression nests more than {MAX_NESTING} levels deep.", "Split it up.")
        tree = self._operand(nesting + 1)
        while (strength := PRECEDENCE.get(_SPELLINGS.get(self.next.text, self.next.text), 0)) > weaker:
            operator = self.take()
            tree = operator._replace(kind="binary", parts=(tree, self._expression(strength, nesting)))
        return tree

    def _operand(self, nesting: int) -> Syntax:
        token = self.next
        if token.text in ("-", "+", "not"):
            self.take()
            operand = self._expression(_NOT if token.text == "not" else _SIGN, nesting)
            return operand if token.text == "+" else token._replace(kind="unary", parts=(operand,))
        if token.text == "(":
            self.take()
            tree = self._expression(0, nesting)
            self._close(token, ")")
            return tree
        if token.kind not in ("number", "name") or token.text in PRECEDENCE:
            raise self._unexpected("a value")
        self.take()
        if token.kind == "number" or self.next.text not in ("(", "["):
            return token
        opening = self.take()
        kind, closing = ("call", ")") if opening.text == "(" else ("subscript", "]")
        parts = [] if self.next.text == closing else [self._expression(0, nesting)]
        while self.next.text == ",":
            self.take()
            parts.append(self._expression(0, nesting))
        self._close(opening, closing)
        return token._replace(kind=kind, parts=tuple(parts))

    def _close(self, opening: Syntax, closing: str) -> None:
        if self.next.kind == "end":
            raise opening.error(f"This `{opening.text}` is never closed.", f"Add the `{closing}`.")
        if self.next.text != closing:
            raise self._unexpected(f"an operator or `{closing}`")
        self.take()

    def _unexpected(self, wanted: str) -> ExpressionError:
        token = self.next
        if token.kind == "end":
            return token.error(f"The expression ends where {wanted} should follow.", self._allowed)
        if not token.text.isascii():
            cause = f"The character {token.text!r} (U+{ord(token.text):04X}) cannot be used."
            return token.error(cause, f"Names and operators are in ASCII. {self._allowed}")
        shown = f"`{token.text}`" if token.text.isprintable() else repr(token.text)
        return token.error(f"There is {shown} where {wanted} should be.", _HINTS.get(token.text, self._allowed))


def _token(match: re.Match[str]) -> Syntax:
    kind = match.lastgroup or "symbol"
    return Syntax(kind, match[kind], match.start(kind))


def operator_of(tree: Syntax) -> str:
    """A binary operator in its usual spelling: `&&` is `and`."""
    return _SPELLINGS.get(tree.text, tree.text)
