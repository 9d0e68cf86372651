"""Cuts text into the units that are merged, each with a short fingerprint that formatting does not change.

C++ is cut into statements, comments and directives; everything else into lines. Locks store these fingerprints, so
changing how they are made takes a new lock format.
"""

from __future__ import annotations

import re
from binascii import b2a_base64
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

FINGERPRINT_LENGTH = 4
CPP_SUFFIXES = (".h", ".hpp", ".cpp", ".cc")

_STRING = r'"(?:\\.|[^"\\\n])*"'
_LITERAL = re.compile(rf"""(R"\(.*?\)"|{_STRING}(?:[\s\\]*{_STRING})*|'(?:\\.\w*|[^'\\\n])')""", re.DOTALL)
# The lookahead only saves time.
_TOKEN = re.compile(
    rf"""(?=[/\#;{{}}()"'R])(?:
        (?P<closer>//[ ]*namespace(?:[ ]+[\w:]+)?(?=[ \t\r]*$))
      | (?P<comment>//[^\r\n]*(?:\r?\n[ \t]*//[^\r\n]*)*|/\*.*?\*/)
      | (?P<directive>\#(?:\\\r?\n|{_STRING}|[^\r\n/]|/(?![/*]))*)
      | {_LITERAL.pattern} | [;{{}}()])""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_COMMENT_LAYOUT = re.compile(r"(?m)^\s*(?://+|/?\*+)|\*+(?=/\Z)|\s")
_SORTED = re.compile(r"#\s*include|using\s+(?!namespace\b)[\w:]+\s*;")


class Chunk(NamedTuple):
    gap: str
    """The white space before it."""
    text: str
    fingerprint: str
    starts_line: bool = True
    ends_line: bool = True
    """Whether it changes meaning if anything stands before it, or after it, on its line."""

    @property
    def sortable(self) -> bool:
        """Whether clang-format may reorder a run of these."""
        return bool(_SORTED.match(self.text))

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip().startswith(("//", "/*", "# "))

    @property
    def follows_blank_line(self) -> bool:
        return self.gap.count("\n") > 1


def fingerprints(chunks: Iterable[Chunk]) -> list[str]:
    return [chunk.fingerprint for chunk in chunks]


def digest(text: str, size: int) -> str:
    """Four characters for every three bytes of `size`."""
    raw = blake2b(text.encode(errors="surrogateescape"), digest_size=size).digest()
    return b2a_base64(raw, newline=False).decode()


def split(text: str, path: str) -> list[Chunk]:
    """Joined, the chunks give `text` without the white space at its end."""
    if path.endswith(CPP_SUFFIXES):
        return list(_statements(text))
    chunks, position = [], 0
    for line in re.finditer(r"(?m)^.*\S", text):
        # Markdown formatters pad table cells.
        plain = "".join(line[0].split()) if path.endswith(".md") else line[0]
        chunks.append(Chunk(text[position : line.start()], line[0], digest(plain, 3)))
        position = line.end()
    return chunks


def _statements(source: str) -> Iterator[Chunk]:
    position = 0
    for end, kind in _cuts(source):
        text = source[position:end].strip()
        if not text:
            continue
        start = source.index(text[0], position)
        plain = _COMMENT_LAYOUT.sub("", text) if kind == "comment" else normalise(text)
        ends_line = kind in ("directive", "closer") or text.startswith("//")
        yield Chunk(source[position:start], text, digest(plain, 3), kind == "directive", ends_line)
        position = start + len(text)


def normalise(code: str) -> str:
    """Without what clang-format changes: spacing, line splices, breaks in strings, a namespace's closing comment."""
    parts = _LITERAL.split(code)
    parts[::2] = ["".join(part.partition("//")[0].replace("\\", "").split()) for part in parts[::2]]
    parts[1::2] = [re.sub(r'(?<!\\)((?:\\\\)*)"[\s\\]+"', r"\1", part) for part in parts[1::2]]
    return "".join(parts)


def _cuts(source: str) -> Iterator[tuple[int, str]]:
    """Where each chunk ends, and its kind."""
    tokens = list(_TOKEN.finditer(source))
    blocks = _block_braces(tokens)
    depth, outer = 0, []
    for index, token in enumerate(tokens):
        text, kind = token[0], token.lastgroup
        if kind in ("comment", "directive"):
            yield token.start(), "code"
            yield token.end(), kind
        elif kind == "closer":
            yield token.end(), kind
        elif text in ("(", ")"):
            depth = max(0, depth + (1 if text == "(" else -1))
        elif text == ";" and not depth:
            yield token.end(), "code"
        elif text == "{" and index in blocks:
            outer.append(depth)
            depth = 0
            yield token.end(), "code"
        elif text == "}" and index in blocks:
            depth = outer.pop()
            following = tokens[index + 1] if index + 1 < len(tokens) else None
            joined = following and (following[0] == ";" or following.lastgroup == "closer")
            if not (following and joined and not source[token.end() : following.start()].strip()):
                yield token.end(), "code"
    yield len(source), "code"


def _block_braces(tokens: list[re.Match[str]]) -> set[int]:
    """The braces that hold a statement. The others are initialisers, which stay in one piece."""
    blocks, opened, last_statement = set(), [], -1
    for index, token in enumerate(tokens):
        if token[0] == ";":
            last_statement = index
        elif token[0] == "{":
            opened.append(index)
        elif token[0] == "}" and opened and (start := opened.pop()) < last_statement:
            blocks |= {start, index}
    return blocks
