"""The conditions of `if` and `while`."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Container, Sequence

from scaffold.checkout.configure.scope import NotFollowed, Scope, Word, WrongUse

_FALSE = ("", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND")
_TRUE = ("1", "ON", "YES", "TRUE", "Y")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
_ORDER = {
    "EQUAL": operator.eq,
    "LESS": operator.lt,
    "GREATER": operator.gt,
    "LESS_EQUAL": operator.le,
    "GREATER_EQUAL": operator.ge,
}
_COMPARISONS = {"IN_LIST", "MATCHES", *(prefix + name for prefix in ("", "STR", "VERSION_") for name in _ORDER)}
_UNREAD = ("POLICY", "TEST", "IS_NEWER_THAN", "PATH_EQUAL", "IS_READABLE", "IS_WRITABLE", "IS_EXECUTABLE")


class Conditions:
    def __init__(self, scope: Scope, targets: Container[str], commands: Container[str]) -> None:
        self._scope = scope
        self._tests: dict[str, Callable[[str], bool]] = {
            "DEFINED": self._is_defined,
            "EXISTS": os.path.exists,
            "IS_DIRECTORY": os.path.isdir,
            "IS_SYMLINK": os.path.islink,
            "IS_ABSOLUTE": os.path.isabs,
            "TARGET": targets.__contains__,
            "COMMAND": lambda name: name.lower() in commands,
        }

    def hold(self, condition: Sequence[Word]) -> bool:
        """Each kind of operator is reduced in turn, from left to right. CMake gives AND and OR the same rank."""
        words = self._without_parentheses(condition)
        if unread := next((word.text for word in words if not word.quoted and word.text in _UNREAD), None):
            raise NotFollowed(f"a condition with {unread}")
        words = _reduce(words, self._tests, 0, lambda name, word: self._tests[name.text](word.text))
        words = _reduce(words, _COMPARISONS, 1, self._compare)
        words = _reduce(words, ("NOT",), 0, lambda _, word: not self._is_true(word))
        words = _reduce(words, ("AND", "OR"), 1, self._join)
        if len(words) > 1:
            raise WrongUse(f"`{' '.join(word.text for word in condition)}` is not a condition.")
        return bool(words) and self._is_true(words[0])

    def _without_parentheses(self, condition: Sequence[Word]) -> list[Word]:
        levels: list[list[Word]] = [[]]
        for word in condition:
            if word == ("(", False):
                levels.append([])
            elif word == (")", False) and len(levels) > 1:
                inner = levels.pop()
                levels[-1].append(_constant(self.hold(inner)))
            else:
                levels[-1].append(word)
        return levels[0]

    def _is_defined(self, name: str) -> bool:
        if special := re.fullmatch(r"(ENV|CACHE)\{(.*)\}", name):
            return special[2] in (self._scope.environment if special[1] == "ENV" else self._scope.cache)
        return self._scope.get(name) is not None

    def _is_true(self, word: Word) -> bool:
        if _NUMBER.fullmatch(word.text):
            return float(word.text) != 0
        if word.text.upper() in _TRUE:
            return True
        value = "" if word.quoted or word.text.upper() in _FALSE else self._scope.get(word.text) or ""
        return value.upper() not in _FALSE and not value.endswith("-NOTFOUND")

    def _value(self, word: Word) -> str:
        value = None if word.quoted else self._scope.get(word.text)
        return word.text if value is None else value

    def _join(self, left: Word, name: Word, right: Word) -> bool:
        return (all if name.text == "AND" else any)(map(self._is_true, (left, right)))

    def _compare(self, left: Word, name: Word, right: Word) -> bool:
        a, b, kind = self._value(left), self._value(right), name.text
        if kind == "IN_LIST":
            return a in self._scope.items(right.text)
        if kind == "MATCHES":
            match = re.search(right.text, a)
            for number, group in enumerate((match[0], *match.groups("")) if match else ()):
                self._scope.set(f"CMAKE_MATCH_{number}", [group])
            return bool(match)
        if kind.startswith("STR"):
            return bool(_ORDER[kind[3:]](a, b))
        if kind.startswith("VERSION_"):
            return bool(_ORDER[kind[8:]](_version(a), _version(b)))
        return bool(_NUMBER.fullmatch(a) and _NUMBER.fullmatch(b) and _ORDER[kind](float(a), float(b)))


def _reduce(words: list[Word], names: Container[str], operands_before: int, apply: Callable[..., bool]) -> list[Word]:
    index = operands_before
    while index < len(words) - 1:
        if not words[index].quoted and words[index].text in names:
            span = slice(index - operands_before, index + 2)
            words[span] = [_constant(apply(*words[span]))]
        else:
            index += 1
    return words


def _constant(value: bool) -> Word:
    return Word(str(int(value)), True)


def _version(text: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", text)), 0, 0, 0, 0][:4]
