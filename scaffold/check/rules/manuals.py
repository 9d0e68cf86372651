"""Rules on what the tree's docs and READMEs name: files, commands and registered operators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, dirname, normpath
from urllib.parse import unquote

from scaffold.check.findings import Finding
from scaffold.check.rules.base import found
from scaffold.checkout.example import Example
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.info import Abbreviations
from scaffold.checkout.source import encoding_of
from scaffold.checkout.tree import NOT_SOURCES

_FENCE = re.compile(r"(?ms)^[ \t]*```([^\n]*)\n.*?^[ \t]*```")
_LINK = re.compile(r"\]\(<?([^)<>\s#?:]+)(?:#[^)\s]*)?>?\)")
_NAMED_FILE = re.compile(r"`([\w.-]+(?:/[\w.-]+)+\.(?:hpp|h|cpp|py|sh|md))`")
_COMMAND = re.compile(r"(?m)^[ \t]*(?:\$ +)?(?:\w+=\S* +)*(cd|bash|sh|source|python3?) +([\w./-]+)(?=\s|$)(.*)")
_ABBREVIATION = re.compile(r' +"?([a-z]\w*)"? +\d+ ')
_REGISTRY_NAME = re.compile(r'\b(?:REGISTER_OPERATOR|CreateOperator)\(\s*"(\w+)"')
_PLACEHOLDER = re.compile(r"(?i:(?<![a-z])(?:my|your|foo)|xxx|op_?name|new_?op)|\.\.\.")
_FROM_ELSEWHERE = ("catlass", "tla", "shmem", "acl", "set_env.sh", *NOT_SOURCES)
"""Folders that a fresh checkout does not have, and the script that comes with CANN and with SHMEM."""


def manuals(index: TreeIndex) -> Iterator[Finding]:
    files = list(index.checkout.files(""))
    by_name: dict[str, list[str]] = {}
    for path in files:
        by_name.setdefault(basename(path), []).append(f"/{path}")
    for path in files:
        if path.endswith(".md") and b"\0" not in (data := index.checkout.read(path)):
            yield from _Manual(index, by_name, path, data.decode(encoding_of(data), "replace")).findings()


class _Manual:
    def __init__(self, index: TreeIndex, files_by_name: dict[str, list[str]], path: str, text: str) -> None:
        self._index, self._files, self._path, self._text = index, files_by_name, path, text.replace("\r\n", "\n")
        self._example: Example | None = index.examples.get(dirname(path).removeprefix("examples/"))

    def findings(self) -> Iterator[Finding]:
        prose = _FENCE.sub(lambda block: re.sub(r"[^\n]", " ", block[0]), self._text)
        for link in _LINK.finditer(re.sub(r"`[^`\n]*`", lambda code: " " * len(code[0]), prose)):
            start = "" if link[1].startswith("/") else dirname(self._path)
            target = normpath(f"./{start}/{unquote(link[1])}")
            if self._is_ours(target) and not self._index.checkout.has(target):
                yield self._found("docs-file", link, link[1], f"The link to {link[1]} leads to nothing.")
        for named in _NAMED_FILE.finditer(prose):
            if self._is_ours(named[1]) and not self._is_somewhere(named[1]):
                yield self._found("docs-file", named, named[1], f"The tree has no {named[1]}.")
        for block in _FENCE.finditer(self._text):
            if block[1].strip() in ("", "bash", "sh", "shell", "console"):
                for command in _COMMAND.finditer(self._text, *block.span()):
                    yield from self._command(command)
        for name in _REGISTRY_NAME.finditer(self._text):
            if name[1] not in self._index.registered and not _PLACEHOLDER.search(name[1]):
                yield self._found("docs-registry-name", name, name[1], f"No operator registers as {name[1]}.")

    def _command(self, command: re.Match[str]) -> Iterator[Finding]:
        program, path, arguments = command.groups()
        if program == "cd":
            exists = not path.startswith("examples/") or self._index.checkout.has(path)
        elif not path.endswith((".sh", ".py")):
            return
        elif self._example and path.startswith(("scripts/", "./scripts/")):  # Another example's would not do.
            exists = self._index.checkout.has(f"{self._example.folder}/{path}")
        else:
            exists = self._is_somewhere(path)
        if self._is_ours(path) and not exists:
            yield self._found("docs-command", command, path, f"`{program} {path}` fails: there is no {path}.")
        is_harness = self._index.checkout.harness in f"{dirname(self._path)} {path}" and path.endswith("run.sh")
        abbr = _ABBREVIATION.match(arguments) if is_harness else None
        if abbr and abbr[1] not in self._index.table(Abbreviations) and not _PLACEHOLDER.search(abbr[1]):
            yield self._found("docs-command", command, abbr[1], f"The harness has no operator {abbr[1]}.")

    def _is_ours(self, path: str) -> bool:
        """Whether the checkout itself should have it."""
        outside = path.startswith(("/", "..")) or any(part in _FROM_ELSEWHERE for part in path.split("/"))
        return not outside and not _PLACEHOLDER.search(path)

    def _is_somewhere(self, path: str) -> bool:
        """Docs give a path from the root, from an include folder or from any example, so its end has to match."""
        end = f"/{normpath(path)}"
        return self._index.checkout.has(path) or any(each.endswith(end) for each in self._files.get(basename(end), ()))

    def _found(self, rule: str, match: re.Match[str], symbol: str, message: str) -> Finding:
        return found(rule, symbol, (self._path, self._text.count("\n", 0, match.start()) + 1), message, self._example)
