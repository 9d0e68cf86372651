"""The tests with which an example's own scripts and host class refuse a shape. They are read, and never run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scaffold.checkout.example import Example, method_body
from scaffold.model.index import Index, from_syntax
from scaffold.model.syntax import ExpressionError, parse_expression

_SIZES = {"m": "m", "n": "n", "k": "k", "ranks": "ranks", "rank_size": "ranks", "ranksize": "ranks"}
_SHELL_GUARD = re.compile(r"(?m)^[ \t]*if +(.*?);? *\n?[ \t]*then\b((?:.*\n){0,4}?)[ \t]*fi\b")
_SHELL_COMPARISONS = {"-ne": "!=", "-eq": "==", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
_PYTHON_SCRIPT = re.compile(r'\$\{?(SCRIPT_DIR|UTILS_PATH)\}?"?/([\w./-]+\.py)')
_CPP_GUARD = re.compile(r'\bif\s*\(([^{};]*)\)\s*(?:\{[^{}]*)?return\s+(?:false|")')


class Guard(NamedTuple):
    refuses: Index
    """Over m, n, k and ranks."""
    file: str


def guards(example: Example, run_script: str) -> list[Guard]:
    checkout, script = example.checkout, f"{example.folder}/scripts/run.sh"
    tests: list[tuple[str, str, Mapping[str, int]]] = [(test, script, {}) for test in _shell_tests(run_script)]
    for folder, name in dict.fromkeys(_PYTHON_SCRIPT.findall(run_script)):
        path = f"{example.folder}/scripts/{name}" if folder == "SCRIPT_DIR" else f"examples/utils/{name}"
        # A generated script leaves the limits to the host class.
        if not example.is_generated and checkout.has(path) and (module := _parsed(checkout.read(path))):
            tests += [(test, path, _constants(module)) for test in _python_tests(module)]
    if example.host:
        source = example.host.registered.source
        for method in ("CheckCocTilingParams", "Refusal"):
            body = method_body(source, method)[1]
            tests += [(test, source.path, {}) for test in _cpp_tests(body.decode(errors="replace"))]
    return [Guard(part, path) for test, path, constants in tests for part in _known_parts(test, constants)]


def _shell_tests(script: str) -> Iterator[str]:
    for test, body in _SHELL_GUARD.findall(script):
        if re.search(r"\b(?:exit|continue)\b", body):
            words = re.sub(r'[][${}"]', " ", test).split()
            yield " ".join(_SHELL_COMPARISONS.get(word, word) for word in words)


def _cpp_tests(body: str) -> Iterator[str]:
    """The conditions that stand in no block, and so apply to every shape."""
    for guard in _CPP_GUARD.finditer(body):
        if body.count("{", 0, guard.start()) == body.count("}", 0, guard.start()):
            yield guard[1]


def _parsed(script: bytes) -> ast.Module | None:
    try:
        return ast.parse(script) if re.search(rb"\b(?:raise|assert)\b", script) else None
    except (SyntaxError, ValueError, RecursionError):  # Another rule reports it.
        return None


def _constants(module: ast.Module) -> dict[str, int]:
    return {
        ast.unparse(each.targets[0]): each.value.value
        for each in module.body
        if isinstance(each, ast.Assign) and isinstance(each.value, ast.Constant) and type(each.value.value) is int
    }


def _python_tests(module: ast.Module) -> Iterator[str]:
    """The conditions that every run tests: in the script's body, and in the functions that it always calls."""
    functions = {each.name: each.body for each in module.body if isinstance(each, ast.FunctionDef)}
    pending = list(module.body)
    for statement in pending:
        if isinstance(statement, ast.Assert):
            yield f"not ({ast.unparse(statement.test)})"
        elif isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
            pending += statement.body
        elif isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Raise):
            yield ast.unparse(statement.test)
        elif isinstance(statement, ast.Expr | ast.Assign) and isinstance(statement.value, ast.Call):
            pending += functions.pop(ast.unparse(statement.value.func), [])


def _known_parts(test: str, constants: Mapping[str, int]) -> Iterator[Index]:
    """Each of its alternatives that depends only on the sizes."""

    def renamed(name: re.Match[str]) -> str:
        return str(constants.get(name[1], _SIZES.get(name[1].lower(), name[1])))

    text = " ".join(test.split()).replace("||", " or ").replace("&&", " and ").replace("//", "/")
    try:
        parts = [from_syntax(parse_expression(re.sub(r"(?:args\.|cocTiling\.)?([A-Za-z_]\w*)", renamed, text), ""))]
    except (ExpressionError, ValueError, KeyError):
        return
    for part in parts:
        if part.head == "or":
            parts += part.operands
        elif part.is_condition and part.variables <= set(_SIZES.values()) and part.variables & set("mnk"):
            yield part
