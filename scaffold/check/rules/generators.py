"""Rules on the Python that makes the test data: its lists of names, and its data type codes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from scaffold.check.findings import Finding
from scaffold.check.rules.base import Place, entry_place, found, place
from scaffold.checkout.cpp import text_of
from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.info import Abbreviations, Enumerators, enum_bodies
from scaffold.checkout.points.script import GeneratorArms, VerifyBranches
from scaffold.checkout.shell import ShellSource
from scaffold.model.dtypes import INPUT_DTYPES

_UTILS = "examples/utils"
_SCRIPT = re.compile(r"""\$\{?(UTILS_PATH|PROJECT_ROOT)\}?"?/([\w./-]+\.py)"?[ \t]*(\S*)""")
_PYTHON_DTYPES = {"FP16": "FLOAT16", "FP32": "FLOAT"}


class _Call(NamedTuple):
    script: str
    name: str
    """Its first argument."""
    where: Place
    example: Example | None


class _Choice(NamedTuple):
    """A chain of tests on kernel_name that ends in an `else`."""

    lists: list[list[str]]
    refuses_others: bool


def _python(index: TreeIndex, path: str) -> ast.Module | None:
    try:
        return ast.parse(index.checkout.read(path))
    except (SyntaxError, ValueError):
        return None  # Python says so itself, as soon as the script runs.


def _names(test: ast.expr) -> list[str]:
    tests = (node for node in ast.walk(test) if isinstance(node, ast.Compare) and "kernel_name" in ast.unparse(node))
    constants = (node.value for each in tests for node in ast.walk(each) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _choices(tree: ast.Module) -> Iterator[_Choice]:
    inner: set[ast.AST] = set()
    for node in ast.walk(tree):
        lists, rest = [], [node]
        while node not in inner and len(rest) == 1 and isinstance(link := rest[0], ast.If | ast.IfExp):
            if not (names := _names(link.test)):
                break
            lists.append(names)
            rest = [link.orelse] if isinstance(link, ast.IfExp) else [*link.orelse]
            inner.update(rest[:1])
        if lists and rest:
            yield _Choice(lists, isinstance(rest[-1], ast.Raise))


def _calls(index: TreeIndex) -> Iterator[_Call]:
    """The calls of scripts in the harness's run.sh, then the calls of shared generators in each example's run.sh."""
    for kind in (GeneratorArms, VerifyBranches):
        for abbr, entry in index.table(kind).items():
            for variable, script, argument in _SCRIPT.findall(entry.value):
                path = f"{_UTILS}/{script}" if variable == "UTILS_PATH" else script
                name = abbr if "KERNEL_NAME" in argument else argument.strip("\"'")
                yield _Call(path, name, entry_place(index, kind, entry), index.example_of(abbr))
    for example in index.examples.values():
        path = f"{example.folder}/scripts/run.sh"
        if index.checkout.has(path):
            with index.reading():
                source = ShellSource(path, index.checkout.read(path))
                for call in re.finditer(_SCRIPT.pattern.encode(), source.code):
                    script, name = f"{_UTILS}/{call[2].decode()}", call[3].decode(errors="replace").strip("\"'")
                    # An example may point this variable at a folder of its own.
                    if call[1] == b"UTILS_PATH" and index.checkout.has(script):
                        yield _Call(script, name, place(source, call.start()), example)


def _fault(index: TreeIndex, call: _Call, choice: _Choice) -> str | None:
    def owner(name: str) -> Example | None:
        return index.example_of(name) if name in index.table(Abbreviations) else None

    # A fork passes its parent's name.
    example = owner(call.name) or call.example
    listed = next((names for names in choice.lists if call.name in names), None)
    if listed is None and choice.refuses_others:
        return f"{call.script} does not know {call.name}, and refuses it."
    if listed is None and example and not example.is_reduction:
        return f"{call.script} does not list {call.name}, and so gives it the golden result of a reduction."
    if listed and (own := owner(call.name)) and own.is_reduction:
        for name in listed:
            if (other := owner(name)) and not other.is_reduction:
                return f"{call.script} lists {call.name}, a reduction, with {name}, which is none."
    return None


def name_lists(index: TreeIndex) -> Iterator[Finding]:
    @cache
    def choices(path: str) -> list[_Choice]:
        tree = _python(index, path) if re.search(rb"kernel_name\s*(?:==|in\b)", index.checkout.read(path)) else None
        return list(_choices(tree)) if tree else []

    for call in _calls(index):
        if not index.checkout.has(call.script):
            yield found("path-missing", call.script, call.where, f"{call.script} does not exist.", call.example)
        elif call.example and re.fullmatch(r"[\w.-]+", call.name):
            for choice in choices(call.script):
                if message := _fault(index, call, choice):
                    yield found("generator-name-list", call.name, call.where, message, call.example)


def _python_codes(index: TreeIndex) -> dict[str, int]:
    path = f"{_UTILS}/utils.py"
    tree = _python(index, path) if index.checkout.has(path) else None
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)] if tree else []
    return {
        ast.unparse(node.targets[0]): node.value.value
        for members in classes
        if members.name == "DataType"
        for node in members.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, int)
    }


def dtype_codes(index: TreeIndex) -> Iterator[Finding]:
    source = index.points.one(Enumerators).source()
    scripts = {name.replace("_", ""): (f"DataType.{name}", code) for name, code in _python_codes(index).items()}
    usual = {dtype.enum: ("every script", dtype.code) for dtype in INPUT_DTYPES.values()}
    for node in (node for body in enum_bodies(source, "CocDataType") for node in body.named_children):
        name, value = text_of(node.child_by_field_name("name")), text_of(node.child_by_field_name("value"))
        whose, code = scripts.get(_PYTHON_DTYPES.get(name, name.removesuffix("FN"))) or usual.get(name, ("", None))
        if code is not None and value.isdecimal() and int(value) != code:
            message = f"{name} is {value} here, but {code} in {whose}; run.sh passes one number to both."
            yield found("dtype-code", name, place(source, node.start_byte), message)
