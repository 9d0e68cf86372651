"""Finds the files that a source includes, and rewrites the constructs that clang cannot read."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_HEADER_NAME = rb'[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|(?=[\w/\\]))'
"""Neither group matches where a macro, or something else that only the preprocessor can read, stands for the name."""
_INCLUDE = re.compile(rb"#[ \t]*include" + _HEADER_NAME)
_HAS_INCLUDE = re.compile(rb"__has_include(?:_next)?\s*\(" + _HEADER_NAME)
_COMMENT_OR_LITERAL = re.compile(rb"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
_CHEVRONS = re.compile(rb"(?<!operator)<<<([^;]*?)>>>(?=[\s\\]*\()")
_TARGETS = re.compile(rb"\[ *host *, *aicore *\]")
"""bisheng's mark on a function that both the host and the cores may call."""
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_SPACE = b" \t\r\n\\"


class SourceFile(NamedTuple):
    digest: str
    includes: tuple[str, ...]
    text: bytes
    """What the compiler must see."""
    on_disk: bool
    """Whether the disk has just that."""
    modified: int
    not_found: tuple[str, ...]
    """The headers that it names and that only the system can have."""
    computes_includes: bool


class SourceChanged(Exception):
    """A file was saved between being hashed and being compiled, so the product must not be cached."""


def require_unchanged(files: Mapping[str, SourceFile]) -> None:
    if any(file.on_disk and _modified(path) != file.modified for path, file in files.items()):
        raise SourceChanged


def as_first_read(files: Mapping[str, SourceFile]) -> dict[str, SourceFile]:
    """For a later pass over the same text, although the user may have saved a file since."""
    return {
        path: file._replace(on_disk=file.on_disk and _modified(path) == file.modified) for path, file in files.items()
    }


def _modified(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


class Sources:
    """Reads each file once. Paths are absolute and normalised.

    It follows every #include and __has_include whatever #if surrounds it, so it may find more files than the compiler
    reads, but only misses the system's and those whose name is a macro.
    """

    def __init__(self, include_dirs: Sequence[Path], overlay: Mapping[Path, str]) -> None:
        self._include_dirs = [str(folder) for folder in include_dirs]
        self._overlay = {str(path): text.encode(errors="surrogateescape") for path, text in overlay.items()}
        self._files: dict[str, SourceFile] = {}
        self._found: dict[tuple[str, ...], str | None] = {}

    def closure(self, *starts: Path) -> dict[str, SourceFile]:
        files: dict[str, SourceFile] = {}
        pending = [str(start) for start in starts]
        while pending:
            path = pending.pop()
            if path not in files:
                files[path] = self._files[path] = self._files.get(path) or self._read(path)
                pending += files[path].includes
        return files

    def _read(self, path: str) -> SourceFile:
        modified = _modified(path)
        text = self._overlay[path] if path in self._overlay else Path(path).read_bytes()
        names = _INCLUDE.findall(text) + _HAS_INCLUDE.findall(text)
        found = [
            (name, self._find(name, os.path.dirname(path)) if quoted else self._find(name))
            for quoted, angled in names
            if (name := os.fsdecode(quoted or angled))
        ]
        rewritten = _TARGETS.sub(b" __host__ __aicore__ ", rewrite_launches(text))
        return SourceFile(
            digest=hashlib.sha256(rewritten).hexdigest(),
            includes=tuple(header for _, header in found if header),
            text=rewritten,
            on_disk=path not in self._overlay and rewritten == text,
            modified=modified,
            not_found=tuple(name for name, header in found if not header),
            computes_includes=len(found) < len(names),
        )

    def exists(self, path: Path | str) -> bool:
        return str(path) in self._overlay or os.path.isfile(path)

    def _find(self, name: str, *beside: str) -> str | None:
        key = (name, *beside)
        if key not in self._found:
            paths = (os.path.normpath(os.path.join(folder, name)) for folder in (*beside, *self._include_dirs))
            self._found[key] = next(filter(self.exists, paths), None)
        return self._found[key]


def without_comments(text: bytes) -> bytes:
    """And without literals. Every other byte keeps its offset and its line."""
    return _COMMENT_OR_LITERAL.sub(lambda match: match[0].translate(_BLANKS), text)


def rewrite_launches(text: bytes) -> bytes:
    """Turns `kernel<<<...>>>` into a call of coc_sim/launch.h's Launcher. Every line keeps its number."""
    if b"<<<" not in text:
        return text
    code = without_comments(text)
    for launch in reversed(list(_CHEVRONS.finditer(code))):
        start = _start_of_name(code, launch.start())
        parts = (text[start : launch.start()], text[launch.start(1) : launch.end(1)])
        call = b"::coc::sim::Launcher([](auto &...cocSimArguments) { %b(cocSimArguments...); }, %b)" % parts
        text = text[:start] + call + text[launch.end() :]
    return text


def _start_of_name(code: bytes, end: int) -> int:
    """Where the name before `end` starts, with all its scopes and template arguments."""
    while True:
        at = len(code[:end].rstrip(_SPACE))
        if code.endswith(b">", 0, at):
            at = len(code[: _opening_angle(code, at - 1)].rstrip(_SPACE))
        word = re.search(rb"\w*\Z", code[max(at - 256, 0) : at])
        if not word or word[0] in (b"", b"else", b"return", b"do"):
            return end
        start = at - len(word[0])
        before = code[:start].rstrip(_SPACE)
        if not before.endswith(b"::"):
            return start
        end = len(before) - len(b"::")


def _opening_angle(code: bytes, closing: int) -> int:
    angles = parentheses = 0
    for at in range(closing, -1, -1):
        character = code[at : at + 1]
        parentheses += (character == b")") - (character == b"(")
        if not parentheses:
            angles += (character == b">") - (character == b"<")
        if not angles:
            return at
    return closing
