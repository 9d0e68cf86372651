"""Rules on single files: merge markers, scripts that do not parse, and shapes that a run.sh cannot use."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from posixpath import basename, splitext

from scaffold.check.findings import Finding
from scaffold.check.rules import repository
from scaffold.check.rules.base import found
from scaffold.check.rules.folders import one_folder_only
from scaffold.check.rules.shapes import refused_shapes, unusable_shapes
from scaffold.check.rules.syntax import python_faults, shell_faults
from scaffold.checkout import Checkout
from scaffold.checkout.example import is_kernel_header
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.source import first_marker
from scaffold.errors import BadInput

_FOLDERS = ("examples", "include", "utils", "tools", "cmake")
_SHARED_IN_EXAMPLES = ("utils", "tools", "torch_binding")
_MAX_BYTES = 4 << 20
"""Anything larger is data."""
_LEFTOVER = re.compile(
    r"(\.(orig|rej|bak|old|save|sw[op]|tmp)(\.\d+)?|[~#]|[._](BACKUP|BASE|LOCAL|REMOTE)[._]\d+(\.\w+)?)$"
)
"""What merge tools, patch and editors leave beside a file."""


def check_files(index: TreeIndex, only: Collection[str] | None) -> Iterator[Finding]:
    """In the shared files, and in those of the examples in `only`, or else of every example."""
    owners = {
        path: wanted
        for path, names in _owners(index).items()
        if (wanted := [name for name in names if not name or only is None or name in only])
    }
    for finding in _faults(index, owners):
        yield from (finding._replace(example=name) for name in owners[finding.file])


def _owners(index: TreeIndex) -> dict[str, list[str]]:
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

    paths = _sources(checkout)
    paths += filter(checkout.has, ("CMakeLists.txt", *(point.path for point in index.points)))
    return {path: owners(path) for path in paths}


def _sources(checkout: Checkout) -> list[str]:
    """The source files, without leftovers, virtual environments and what git ignores."""
    folders = (*_FOLDERS, checkout.harness)
    paths = [path for folder in folders for path in checkout.files(folder)]
    skipped = set(repository.ignored(checkout.root, folders))
    skipped.update(path.removesuffix("pyvenv.cfg") for path in paths if path.endswith("/pyvenv.cfg"))
    trees = tuple(path for path in skipped if path.endswith("/"))
    return [
        path for path in paths if not (path in skipped or path.startswith(trees) or _LEFTOVER.search(basename(path)))
    ]


def _faults(index: TreeIndex, paths: Collection[str]) -> Iterator[Finding]:
    texts: dict[str, bytes] = {}
    for path in paths:
        if os.path.getsize(f"{index.checkout.root}/{path}") > _MAX_BYTES:
            continue
        try:
            data = index.checkout.read(path)
        except BadInput as error:
            yield found("unreadable", path, (path, 1), f"{error.problems[0].cause} {error.problems[0].hint}")
            continue
        if (line := first_marker(data)) and b"\0" not in data:
            where = (path, line)
            yield found("unreadable", path, where, "This file has unresolved merge markers. Finish the merge first.")
        elif path.endswith((".sh", ".py", "/test_shapes.csv")):
            texts[path] = data
    with_crlf = [path for path, data in texts.items() if path.endswith(".sh") and b"\r\n" in data]
    for path in repository.with_converted_endings(index.checkout.root, with_crlf).intersection(texts):
        texts[path] = texts[path].replace(b"\r\n", b"\n")
    for suffix, faults in ((".py", python_faults), (".sh", shell_faults)):
        for path, line, message in faults({path: data for path, data in texts.items() if path.endswith(suffix)}):
            yield found("script-syntax", path, (path, line), message)
    for path, script in texts.items():
        table = f"{path.removesuffix('run.sh')}test_shapes.csv"
        example = index.examples.get(path.removeprefix("examples/").partition("/scripts/")[0])
        if example and path.endswith(".sh"):
            yield from one_folder_only(path, script)
        if path.endswith("/run.sh") and table in texts:
            unusable = list(unusable_shapes(table, texts[table], script))
            yield from unusable or (refused_shapes(example, table, texts[table], script) if example else ())
