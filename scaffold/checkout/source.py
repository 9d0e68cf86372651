"""A file's bytes, and edits that leave every other byte alone."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from scaffold.errors import BadInput, Location, Problem

_BOM = b"\xef\xbb\xbf"
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7})(?: |\r?$)")


def first_marker(data: bytes) -> int | None:
    """The line of the first merge marker."""
    marker = _MARKER.search(data) if b"<<<<<<<" in data or b">>>>>>>" in data else None
    return data.count(b"\n", 0, marker.start()) + 1 if marker else None


class Span(NamedTuple):
    start: int
    end: int


class Splice(NamedTuple):
    """Replaces the bytes from `start` to `end`."""

    start: int
    end: int
    data: bytes


def spliced(data: bytes, splices: Iterable[Splice]) -> bytes:
    """Applies splices that do not overlap. Insertions at one offset keep their order."""
    parts, position = [], 0
    for splice in sorted(splices, key=lambda splice: splice.start):
        parts += [data[position : splice.start], splice.data]
        position = splice.end
    return b"".join([*parts, data[position:]])


def blank(match: re.Match[bytes]) -> bytes:
    """Spaces in place of a match, so that offsets and line numbers hold."""
    return match[0].translate(_BLANKS)


def encoding_of(data: bytes) -> str:
    """Files that are not UTF-8 are GBK in these trees."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return "gb18030"
    return "utf-8"


class Source:
    """`data` is what is on disk. `plain` has the same offsets, without the bytes that would mislead a parser."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.encoding = encoding_of(data)
        plain = b"   " + data[3:] if data.startswith(_BOM) else data
        if self.encoding != "utf-8":
            # The second byte of a GBK character can be a backslash or a bar.
            plain = re.sub(rb"[\x81-\xfe][\x40-\xfe]|[\x80-\xff]", lambda match: b"_" * len(match[0]), plain)
        self.plain = plain.replace(b"\\\r\n", b" \\\n").replace(b"\r\n", b" \n")
        if b"\0" in data:
            raise self.error("This file is UTF-16 or binary.", "Save it as UTF-8.")
        if line := first_marker(data):
            cause = "This file has unresolved merge markers."
            raise BadInput(Problem(cause, "Finish the merge first.", Location(path, line)))

    def error(self, cause: str, hint: str, offset: int | None = None) -> BadInput:
        return BadInput(Problem(cause, hint, Location(self.path, None if offset is None else self.line(offset))))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.data))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def text(self, start: int, end: int) -> str:
        """With LF line endings."""
        return self.data[start:end].decode(self.encoding, "surrogateescape").replace("\r\n", "\n")

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1 or (len(_BOM) if self.data.startswith(_BOM) else 0)

    def line_end(self, offset: int) -> int:
        """Where the line's ending begins."""
        end = self.data.find(b"\n", offset)
        if end < 0:
            return len(self.data)
        return end - 1 if self.data[end - 1 : end] == b"\r" else end

    def ending(self, offset: int) -> bytes:
        """The ending of this line, or of the one above if it has none."""
        end = self.data.find(b"\n", offset)
        if end < 0:
            end = self.data.rfind(b"\n")
        return b"\r\n" if end > 0 and self.data[end - 1 : end] == b"\r" else b"\n"

    def indent(self, offset: int) -> str:
        head = self.text(self.line_start(offset), offset)
        return head[: len(head) - len(head.lstrip(" \t"))]

    def starts_line(self, offset: int) -> bool:
        return not self.plain[self.line_start(offset) : offset].strip()

    def ends_line(self, offset: int) -> bool:
        """Whether at most a comment follows."""
        return not self.code[offset : self.line_end(offset)].strip()

    @cached_property
    def code(self) -> bytes:
        """`plain` with its comments blanked."""
        return self.plain

    def dedented(self, span: Span) -> str:
        """A span's text as it would stand in the first column."""
        indent = self.indent(span.start)
        return "\n".join(line.removeprefix(indent) for line in self.text(*span).split("\n"))

    def laid_out(self, text: str, at: int, indent: str) -> bytes:
        """`text` in this file's encoding and line ending. The caller indents its first line."""
        first, *rest = text.split("\n")
        lines = [first, *(indent + line if line else line for line in rest)]
        return self.ending(at).join(line.encode(self.encoding, "surrogateescape") for line in lines)

    def line_below(self, offset: int, text: str, indent: str = "") -> Splice:
        end = self.line_end(offset)
        return Splice(end, end, self.laid_out("\n" + text, offset, indent))

    def line_above(self, offset: int, text: str, indent: str = "") -> Splice:
        start = self.line_start(offset)
        return Splice(start, start, indent.encode() + self.laid_out(text, offset, indent) + self.ending(offset))

    def before(self, anchor: Span, text: str) -> Splice:
        indent = self.indent(anchor.start)
        if self.starts_line(anchor.start):
            return self.line_above(anchor.start, text, indent)
        return Splice(anchor.start, anchor.start, self.laid_out(text, anchor.start, indent) + b" ")

    def after(self, anchor: Span, text: str) -> Splice:
        """Goes before the anchor if a closing bracket shares its line, so that the line need not change."""
        if self.ends_line(anchor.end):
            return self.line_below(anchor.end, text, self.indent(anchor.start))
        return self.before(anchor, text)

    def cut(self, span: Span, *, blank_above: bool = False) -> Splice:
        """Undoes any of the insertions above. `blank_above` takes the blank line that sets a function apart."""
        start, end = self.line_start(span.start), self.line_end(span.end)
        tail = self.data[span.end : end]
        if tail.strip():
            return Splice(span.start, end - len(tail.lstrip()), b"")
        if not self.starts_line(span.start):
            return Splice(len(self.data[: span.start].rstrip(b" \t")), span.end, b"")
        if blank_above and start > len(_BOM) and self.starts_line(start - 1):
            start = self.line_start(start - 1)
        if end < len(self.data):
            return Splice(start, end + len(self.ending(end)), b"")
        return Splice(self.line_end(start - 1) if start > len(_BOM) else start, end, b"")
