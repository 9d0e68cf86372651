"""Which branch of an `if` is followed, also when its condition is unknown."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from scaffold.checkout.configure.conditions import Truth
from scaffold.checkout.configure.syntax import CMakeStatement


class Branch(NamedTuple):
    opener: CMakeStatement
    body: list[CMakeStatement]
    truth: Truth


def possible_branches(block: CMakeStatement, judge: Callable[[CMakeStatement], Truth]) -> list[Branch]:
    """The branches that CMake may take. There is only one if the conditions are known."""
    parts: list[tuple[CMakeStatement, list[CMakeStatement]]] = [(block, [])]
    for statement in (*block.body, CMakeStatement("else", (), block.where)):
        if statement.name in ("elseif", "else"):
            parts.append((statement, []))
        else:
            parts[-1][1].append(statement)
    possible = []
    for opener, body in parts:
        truth = Truth(True) if opener.name == "else" else judge(opener)
        if truth != Truth(False):
            possible.append(Branch(opener, body, truth))
        if truth == Truth(True):
            break
    return possible


def likeliest(branches: Sequence[Branch], functions: Container[str]) -> Branch:
    """A real build is expected to pass its guards, and to declare its targets."""

    def rank(branch: Branch) -> tuple[bool, bool, bool]:
        declares = any(each.name in functions or each.name.startswith("add_") for each in branch.body)
        return any(map(_stops, branch.body)), not declares, not branch.truth.holds

    return min(branches, key=rank)


def _stops(statement: CMakeStatement) -> bool:
    is_error = any(argument.text in ("FATAL_ERROR", "SEND_ERROR") for argument in statement.arguments[:1])
    return statement.name == "return" or (statement.name == "message" and is_error)


def assigned(statements: Sequence[CMakeStatement]) -> Iterator[str]:
    """The variables that these statements would set or extend."""
    for statement in statements:
        position = {"set": 0, "unset": 0, "option": 0, "list": 1, "string": 1}.get(statement.name)
        if position is not None:
            yield from (argument.text for argument in statement.arguments[position : position + 1])
        yield from assigned(statement.body)
