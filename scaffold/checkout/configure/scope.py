"""CMake's variables, and their expansion in arguments."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from scaffold.checkout.configure.syntax import Argument
from scaffold.checkout.configure.unknown import MARK, guess, may_be_built_in

_PIECE = re.compile(r"\\(?P<escaped>.)|(?P<open>\$(?:ENV|CACHE)?\{)|(?P<close>\})|[^\\$}]+|.", re.DOTALL)
PACKAGES = ".packages"
"""A variable that no file can name. It holds the prefixes of the variables that find_package may have set."""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", ";": "\\;", "\n": ""}


class NotFollowed(Exception):
    """CMake knows this form, and this reader does not. The message names it."""


class WrongUse(Exception):
    """CMake refuses this. The message is a sentence that says why."""


class ExpandedWord(NamedTuple):
    text: str
    quoted: bool


class Scope:
    def __init__(self, cache: dict[str, str], environment: Mapping[str, str], parent: Scope | None = None) -> None:
        self.cache, self.environment, self.parent = cache, environment, parent
        self.variables: dict[str, str] = dict(parent.variables) if parent else {}

    def child(self) -> Scope:
        return Scope(self.cache, self.environment, self)

    def get(self, name: str) -> str | None:
        value = self.variables.get(name, self.cache.get(name))
        if value is None and (
            may_be_built_in(name) or name.upper().startswith(tuple(self.variables.get(PACKAGES, "").split()))
        ):
            return MARK
        return value

    def doubt(self, name: str, certain: Container[str] = ()) -> None:
        """Marks the variable as unknown, and each of its items that is not `certain`."""
        items = [item if item in certain else guess(item) + MARK for item in self.items(name)]
        self.set(name, items if MARK in "".join(items) else [*items, MARK])

    def items(self, name: str) -> list[str]:
        value = self.get(name)
        return value.split(";") if value else []

    def set(self, name: str, items: Iterable[str]) -> None:
        self.variables[name] = ";".join(items)

    def words(self, arguments: Iterable[Argument]) -> list[ExpandedWord]:
        words = []
        for text, kind in arguments:
            value = text if kind == "bracket" else self._expand(text)
            if kind == "plain":
                words += [
                    ExpandedWord(item.replace("\\;", ";"), False) for item in re.split(r"(?<!\\);", value) if item
                ]
            else:
                words.append(ExpandedWord(value, kind != "parenthesis"))
        return words

    def _look_up(self, opener: str, name: str) -> str:
        if MARK in name:
            return self._look_up(opener, guess(name)) + MARK
        if opener == "$ENV{":
            return self.environment.get(name, MARK)
        return (self.cache.get(name) if opener == "$CACHE{" else self.get(name)) or ""

    def _expand(self, text: str) -> str:
        parts, openers = [""], []
        for piece in _PIECE.finditer(text):
            if piece["open"]:
                parts.append("")
                openers.append(piece["open"])
            elif piece["close"] and openers:
                name = parts.pop()
                parts[-1] += self._look_up(openers.pop(), name)
            else:
                parts[-1] += _ESCAPES.get(piece["escaped"], piece["escaped"]) if piece["escaped"] else piece[0]
        if openers:
            raise WrongUse(f"`{text}` has a `${{` with no `}}`.")
        return parts[0]


def by_keyword(words: Iterable[str], keywords: Iterable[str]) -> dict[str, list[str]]:
    """The words after each keyword that occurs. Those before the first are under the empty string."""
    known, current = set(keywords), ""
    groups: dict[str, list[str]] = {current: []}
    for word in words:
        if word in known:
            current = word
            groups.setdefault(word, [])
        else:
            groups[current].append(word)
    return groups
