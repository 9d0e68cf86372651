"""The conditions of `if` and `while`."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import NamedTuple

from scaffold.checkout.configure.scope import ExpandedWord, Scope, WrongUse
from scaffold.checkout.configure.unknown import BUILT_IN, LATEST_VERSION, MARK, TOOLCHAIN, guess, is_unknown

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


class Truth(NamedTuple):
    holds: bool
    is_guess: bool = False


class Conditions:
    def __init__(self, scope: Scope, targets: Container[str], commands: Container[str]) -> None:
        self._scope = scope
        self._tests: dict[str, Callable[[str], Truth]] = {
            "DEFINED": self._is_defined,
            "EXISTS": partial(_test_path, os.path.exists),
            "IS_DIRECTORY": partial(_test_path, os.path.isdir),
            "IS_SYMLINK": partial(_test_path, os.path.islink),
            "IS_ABSOLUTE": lambda path: Truth(os.path.isabs(guess(path)), path.startswith(MARK)),
            "TARGET": lambda name: Truth(guess(name) in targets, MARK in name or "::" in name),
            "COMMAND": lambda name: Truth(name.lower() in commands, name.lower() not in commands),
        }

    def judge(self, condition: Sequence[ExpandedWord]) -> Truth:
        """Each kind of operator is reduced in turn, from left to right. CMake gives AND and OR the same rank."""
        words = self._without_parentheses(condition)
        if any(not word.quoted and word.text in _UNREAD for word in words):
            return Truth(True, is_guess=True)
        words = _reduce(words, self._tests, 0, lambda name, word: self._tests[name.text](word.text))
        words = _reduce(words, _COMPARISONS, 1, self._compare)
        words = _reduce(words, ("NOT",), 0, self._negate)
        words = _reduce(words, ("AND", "OR"), 1, self._join)
        if len(words) > 1:
            if any(MARK in word.text for word in condition):
                return Truth(False, is_guess=True)
            raise WrongUse(f"`{' '.join(word.text for word in condition)}` is not a condition.")
        return self._truth(words[0]) if words else Truth(False)

    def _without_parentheses(self, condition: Sequence[ExpandedWord]) -> list[ExpandedWord]:
        levels: list[list[ExpandedWord]] = [[]]
        for word in condition:
            if word == ("(", False):
                levels.append([])
            elif word == (")", False) and len(levels) > 1:
                inner = levels.pop()
                levels[-1].append(_constant(self.judge(inner)))
            else:
                levels[-1].append(word)
        return levels[0]

    def _is_defined(self, name: str) -> Truth:
        if special := re.fullmatch(r"(ENV|CACHE)\{(.*)\}", name):
            value = (
                self._scope.environment.get(special[2], MARK)
                if special[1] == "ENV"
                else self._scope.cache.get(special[2])
            )
        else:
            value = self._scope.get(name)
        return Truth(value not in (None, MARK), name not in BUILT_IN and MARK in f"{name}{value}")

    def _truth(self, word: ExpandedWord) -> Truth:
        text, is_guess = guess(word.text), MARK in word.text
        if _NUMBER.fullmatch(text):
            return Truth(float(text) != 0, is_guess)
        if text.upper() in _TRUE:
            return Truth(True, is_guess)
        value = "" if word.quoted or text.upper() in _FALSE else self._scope.get(text) or ""
        holds = guess(value).upper() not in _FALSE and not guess(value).endswith("-NOTFOUND")
        return Truth(holds, is_guess or MARK in value)

    def _value(self, word: ExpandedWord) -> str:
        value = None if word.quoted else self._scope.get(word.text)
        return word.text if value is None else value

    def _negate(self, _name: ExpandedWord, word: ExpandedWord) -> Truth:
        truth = self._truth(word)
        return truth._replace(holds=not truth.holds)

    def _join(self, left: ExpandedWord, name: ExpandedWord, right: ExpandedWord) -> Truth:
        a, b, decisive = self._truth(left), self._truth(right), Truth(name.text == "OR")
        if decisive in (a, b):
            return decisive
        return Truth((any if decisive.holds else all)((a.holds, b.holds)), a.is_guess or b.is_guess)

    def _compare(self, left: ExpandedWord, name: ExpandedWord, right: ExpandedWord) -> Truth:
        a, kind = self._value(left), name.text
        if kind == "IN_LIST":
            items = self._scope.items(right.text)
            return Truth(guess(a) in map(guess, items), MARK in a or (a not in items and MARK in "".join(items)))
        if kind == "MATCHES":
            match, is_guess = re.search(guess(right.text), guess(a)), is_unknown(a + right.text)
            groups = [match[0], *match.groups("")] if match else [""] * 10 * is_guess
            for number, group in enumerate(groups):
                self._scope.set(f"CMAKE_MATCH_{number}", [group + MARK * is_guess])
            return Truth(bool(match), is_guess)
        b = self._value(right)
        if kind.startswith("VERSION_") and a == BUILT_IN["CMAKE_VERSION"] and not is_unknown(b):
            # It is at least what cmake_minimum_required asks for.
            least = self._scope.variables.get("CMAKE_MINIMUM_REQUIRED_VERSION", "0")
            results = {_ordered(kind, each, b) for each in (least, max(least, b, key=_version), LATEST_VERSION)}
            return Truth(_ordered(kind, LATEST_VERSION, b), len(results) > 1)
        return Truth(_ordered(kind, guess(a), guess(b)), is_unknown(a + b))


def _test_path(test: Callable[[str], bool], path: str) -> Truth:
    return Truth(TOOLCHAIN in path or test(guess(path)), is_unknown(path))


def _ordered(kind: str, a: str, b: str) -> bool:
    if kind.startswith("STR"):
        return bool(_ORDER[kind[3:]](a, b))
    if kind.startswith("VERSION_"):
        return bool(_ORDER[kind[8:]](_version(a), _version(b)))
    return bool(_NUMBER.fullmatch(a) and _NUMBER.fullmatch(b) and _ORDER[kind](float(a), float(b)))


def _reduce(
    words: list[ExpandedWord], names: Container[str], operands_before: int, apply: Callable[..., Truth]
) -> list[ExpandedWord]:
    index = operands_before
    while index < len(words) - 1:
        if not words[index].quoted and words[index].text in names:
            span = slice(index - operands_before, index + 2)
            words[span] = [_constant(apply(*words[span]))]
        else:
            index += 1
    return words


def _constant(truth: Truth) -> ExpandedWord:
    return ExpandedWord(str(int(truth.holds)) + MARK * truth.is_guess, True)


def _version(text: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", text)), 0, 0, 0, 0][:4]
