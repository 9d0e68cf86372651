"""The rule on an example's scripts that work from only one folder."""

from __future__ import annotations

import re
from collections.abc import Iterator

from scaffold.check.findings import Finding
from scaffold.check.rules.base import found

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*")
_FOLDER_OF = re.compile(r'\bdirname +"?\$\{?([A-Za-z_]\w*)')
_CHANGES_FOLDER = re.compile(r"(?m)^[ \t]*(?:cd|pushd) ")
_RELATIVE = re.compile(r'(?m)^[ \t]*(?:source|\.|bash|python3?) +"?([\w.][\w.-]*/[\w./-]+)')
_WORKING_FOLDER = re.compile(r'(?m)^[ \t]*(\w+)="?\$(?:\(pwd\)|\{?PWD\}?)"?[ \t]*$')


def one_folder_only(path: str, script: bytes) -> Iterator[Finding]:
    text = _COMMENT.sub("", script.decode(errors="replace"))
    if fault := min(_faults(text), default=None):
        yield found("script-folder", path, (path, text.count("\n", 0, fault[0]) + 1), fault[1])


def _faults(text: str) -> Iterator[tuple[int, str]]:
    for use in _FOLDER_OF.finditer(text):
        is_set = re.search(rf"\b{use[1]}=|\b(?:for|read)\b[^\n;]* {use[1]}\b", text)
        if use[1] != "BASH_SOURCE" and "SOURCE" in use[1] and not is_set:
            yield use.start(), f"Nothing sets {use[1]}, so the script takes the working folder for its own."
    moved = _CHANGES_FOLDER.search(text)
    before = text[: moved.start()] if moved else text
    for use in _RELATIVE.finditer(before):
        yield use.start(), f"{use[1]} is looked for in the working folder."
    for variable in _WORKING_FOLDER.finditer(before):
        if path := re.search(rf'\$\{{?{variable[1]}\}}?"?/(?:\.\./|scripts/|examples/)', text):
            yield path.start(), f"{variable[1]} is the working folder, and the script looks for the tree's files there."
