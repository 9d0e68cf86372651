"""Rules on the harness's run.sh and on the Python that it calls."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache

from scaffold.check.findings import Finding
from scaffold.check.report import entry_place, found, place
from scaffold.checkout.cpp import text_of
from scaffold.checkout.example import Example, method_body
from scaffold.checkout.index import Index
from scaffold.checkout.points.docs import AbbreviationTable
from scaffold.checkout.points.info import Abbreviations, Enumerators, enum_bodies
from scaffold.checkout.points.script import DEFAULT, GeneratorArms, VerifyBranches
from scaffold.model.dtypes import INPUT_DTYPES

_UTILS = "examples/utils"
_SCRIPT = re.compile(r"""\$\{?(UTILS_PATH|PROJECT_ROOT)\}?"?/([\w./-]+\.py)"?[ \t]*(\S*)""")
_PYTHON_DTYPES = {"FP16": "FLOAT16", "FP32": "FLOAT"}


def _python(index: Index, path: str) -> ast.Module | None:
    try:
        return ast.parse(index.checkout.read(path))
    except (SyntaxError, ValueError):
        return None  # Python says so itself, as soon as the script runs.


def _is_reduction(example: Example) -> bool:
    return any("reduce" in name.lower() for name in (example.name, example.pascal, *example.kernels))


def _fits(example: Example, command: str) -> bool:
    """Whether each output file that the command names is one that the host could write."""
    if not example.host:
        return True
    body = method_body(example.host.registered.source, "WriteResultFile")[1].decode(errors="replace")
    pieces = {piece.rpartition("/")[2] for piece in re.findall(r'"([^"]*)"', body)}
    names = re.findall(r"verify_result\.py\"?[\s\\]+\S*/([^\s/\"]+)", command)
    return not pieces or all(name.partition("$")[0] in pieces for name in names)


def _unverified(index: Index, example: Example | None, abbr: str) -> tuple[str, bool] | None:
    """Why the verify chain does not suit an abbreviation, and whether that is certain."""
    branches = index.table(VerifyBranches)
    branch = branches.get(abbr) or branches.get(DEFAULT)
    if not branch:
        return f"No branch verifies {abbr}.", True
    which = "the last `else`" if branch.key == DEFAULT else "a branch"
    if branch.key == DEFAULT and ".py" not in branch.value:
        return f"{abbr} takes {which}, which compares nothing.", True
    if example and not _fits(example, branch.value):
        return f"{abbr} takes {which}, which compares a file that {example.pascal} does not write.", True
    if example and branch.key == DEFAULT and (example.is_generated or not _is_reduction(example)):
        return f"{abbr} takes {which}, which is meant for upstream's reductions.", example.is_generated
    return None


def is_verified(index: Index, example: Example, abbr: str) -> bool:
    return _unverified(index, example, abbr) is None


def run_script(index: Index) -> Iterator[Finding]:
    arms, branches = index.points.one(GeneratorArms), index.table(VerifyBranches)
    source = arms.source()
    case, chain = place(source, arms.case(source).start_byte), place(source, arms.chain(source).start_byte)
    for abbr in index.table(Abbreviations):
        example = index.example_of(abbr)
        if not index.arm_for(abbr):
            yield found("generator-missing", abbr, case, f"No arm generates the data of {abbr}.", example)
        if fault := _unverified(index, example, abbr):
            where = entry_place(index, VerifyBranches, branches[abbr]) if abbr in branches else chain
            yield found("verifier-missing", abbr, where, fault[0], example, latent=not fault[1])


def stale_abbreviations(index: Index) -> Iterator[Finding]:
    for kind in (GeneratorArms, VerifyBranches, AbbreviationTable):
        for abbr, entry in index.table(kind).items():
            if abbr not in index.table(Abbreviations) and not re.search(r"[*?]", abbr):
                message = f"{abbr} is in {kind.title}, but not in CommTypeMap."
                yield found("abbreviation-stale", abbr, entry_place(index, kind, entry), message)


def generators(index: Index) -> Iterator[Finding]:
    @cache
    def names_in(path: str) -> frozenset[str]:
        """The strings that the script compares its kernel_name with."""
        tree = _python(index, path) if b"kernel_name" in index.checkout.read(path) else None
        tests = (node for node in ast.walk(tree) if isinstance(node, ast.Compare)) if tree else ()
        return frozenset(
            node.value
            for test in tests
            if "kernel_name" in ast.unparse(test.left)
            for node in ast.walk(test)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        )

    for kind in (GeneratorArms, VerifyBranches):
        for abbr, entry in index.table(kind).items():
            example, where = index.example_of(abbr), entry_place(index, kind, entry)
            for variable, script, argument in _SCRIPT.findall(entry.value):
                path = f"{_UTILS}/{script}" if variable == "UTILS_PATH" else script
                if not index.checkout.has(path):
                    yield found("path-missing", path, where, f"{path} does not exist.", example)
                elif example and "KERNEL_NAME" in argument and not _is_reduction(example):
                    known = names_in(path)
                    if known and abbr not in known:
                        message = f"{path} does not know {abbr}, and so gives it the golden result of a reduction."
                        yield found("generator-name-list", abbr, where, message, example)


def _python_codes(index: Index) -> dict[str, int]:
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


def dtype_codes(index: Index) -> Iterator[Finding]:
    source = index.points.one(Enumerators).source()
    scripts = {name.replace("_", ""): (f"DataType.{name}", code) for name, code in _python_codes(index).items()}
    usual = {dtype.enum: ("every script", dtype.code) for dtype in INPUT_DTYPES.values()}
    for node in (node for body in enum_bodies(source, "CocDataType") for node in body.named_children):
        name, value = text_of(node.child_by_field_name("name")), text_of(node.child_by_field_name("value"))
        whose, code = scripts.get(_PYTHON_DTYPES.get(name, name.removesuffix("FN"))) or usual.get(name, ("", None))
        if code is not None and value.isdecimal() and int(value) != code:
            message = f"{name} is {value} here, but {code} in {whose}; run.sh passes one number to both."
            yield found("dtype-code", name, place(source, node.start_byte), message)
