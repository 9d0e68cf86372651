"""Rules on single files: merge markers, scripts that do not parse, and shapes that a run.sh cannot use."""

from __future__ import annotations

import codecs
import os
import re
import shutil
import subprocess
import warnings
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from posixpath import basename, splitext

from scaffold.check.findings import Finding
from scaffold.check.report import found
from scaffold.check.shapes import unusable_shapes
from scaffold.checkout.example import is_kernel_header
from scaffold.checkout.index import Index
from scaffold.errors import BadInput

_FOLDERS = ("examples", "include", "utils", "tools", "cmake")
_SHARED_IN_EXAMPLES = ("utils", "tools", "torch_binding")
_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7})(?: |\r?$)")
_MAX_BYTES = 4 << 20
"""Anything larger is data."""

Fault = tuple[int, str]
"""A line and a message."""


def check_files(index: Index, only: Collection[str] | None) -> Iterator[Finding]:
    """In the shared files, and in those of the examples in `only`, or else of every example."""
    owners = {
        path: wanted
        for path, names in _owners(index).items()
        if (wanted := [name for name in names if not name or only is None or name in only])
    }
    for finding in _faults(index, owners):
        yield from (finding._replace(example=name) for name in owners[finding.file])


def _owners(index: Index) -> dict[str, list[str]]:
    """The examples that each file belongs to. A shared file belongs to ""."""
    checkout = index.checkout
    known = {*index.examples, *index.broken.values()}
    users: dict[str, list[str]] = {}
    for name, example in index.examples.items():
        for path in example.kernels:
            users.setdefault(path, []).append(name)
    for problem, name in index.broken.items():
        users.setdefault(problem.where.file if problem.where else "", []).append(name)

    def owners(path: str) -> list[str]:
        top, *folders = path.split("/")[:-1] or [""]
        if top == "examples" and folders and folders[0] not in _SHARED_IN_EXAMPLES:
            return [grouped if (grouped := "/".join(folders[:2])) in known else folders[0]]
        if is_kernel_header(path):
            return users.get(path) or [splitext(basename(path))[0].removesuffix("_epilogue")]
        return [""]

    paths = [path for folder in (*_FOLDERS, checkout.harness) for path in checkout.files(folder)]
    paths += filter(checkout.has, ("CMakeLists.txt", *(point.path for point in index.points)))
    return {path: owners(path) for path in paths}


def _faults(index: Index, paths: Collection[str]) -> Iterator[Finding]:
    texts: dict[str, bytes] = {}
    for path in paths:
        if os.path.getsize(f"{index.checkout.root}/{path}") > _MAX_BYTES:
            continue
        try:
            data = index.checkout.read(path)
        except BadInput as error:
            yield found("unreadable", path, (path, 1), f"{error.problems[0].cause} {error.problems[0].cure}")
            continue
        if (b"<<<<<<<" in data or b">>>>>>>" in data) and b"\0" not in data and (marker := _MARKER.search(data)):
            where = (path, data.count(b"\n", 0, marker.start()) + 1)
            yield found("unreadable", path, where, "This file has unresolved merge markers. Finish the merge first.")
        elif path.endswith((".sh", ".py", "/test_shapes.csv")):
            texts[path] = data
    with ThreadPoolExecutor(4) as pool:
        shell = {path: pool.submit(_shell_fault, data) for path, data in texts.items() if path.endswith(".sh")}
        faults = {path: _python_fault(path, data) for path, data in texts.items() if path.endswith(".py")}
        faults.update({path: future.result() for path, future in shell.items()})
    for path, fault in faults.items():
        if fault:
            yield found("script-syntax", path, (path, fault[0]), fault[1])
    for path, script in texts.items():
        table = f"{path.removesuffix('run.sh')}test_shapes.csv"
        if path.endswith("/run.sh") and table in texts:
            yield from unusable_shapes(table, texts[table], script)


def _python_fault(path: str, data: bytes) -> Fault | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(data, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        return error.lineno or 1, f"Python cannot parse this script: {error.msg}."
    except (ValueError, RecursionError, MemoryError) as error:
        return 1, f"Python cannot parse this script: {error or 'it nests too deeply'}."
    return None


def _shell_fault(data: bytes) -> Fault | None:
    """`bash -n` runs nothing. It is asked because tree-sitter's grammar accepts a stray `fi` or `done`."""
    bash = shutil.which("bash")
    if b"\0" in data:
        return 1, "This script is UTF-16 or binary."
    if bash is None:
        return None
    # A checkout on Windows has CRLF endings that the repository does not.
    script = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    done = subprocess.run([bash, "-n", "-O", "extglob"], input=script, env={}, capture_output=True, check=False)
    # It exits with 0 after some faults, such as a here-document that never ends.
    if complaint := re.search(r"line (\d+): (?:warning: )?(.*)", done.stderr.decode(errors="replace")):
        line = min(int(complaint[1]), len(script.splitlines()))
        return line, f"bash cannot parse this script: {complaint[2]}."
    return (1, "bash cannot parse this script.") if done.returncode else None
