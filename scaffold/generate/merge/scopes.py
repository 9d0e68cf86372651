"""Which functions, types and control statements stand around a place in a file that is cut into chunks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from scaffold.generate.merge.chunks import CPP_SUFFIXES, Chunk, normalise

_CONTROL = re.compile(r"\s*(?:else\s+|el(?=if))?((?:if|else|for|while|do|switch|case|default|with)\b.*)", re.DOTALL)
_TYPE = re.compile(r"\b(?:struct|class|namespace)\s+([\w:]+)\s*(?::[^:].*)?\{$", re.DOTALL)
_FUNCTION = re.compile(r"(operator\s*\(\)\s*<[^>]*>|\w+)[^\w(]*\(")


def enclosing(before: Sequence[Chunk], following: Chunk, path: str) -> list[str]:
    """Outermost first, for the place between `before` and `following`. Empty for a file with no scopes."""
    if path.endswith(CPP_SUFFIXES):
        return [_label(text) for text in _open_braces(before)][::-1]
    return [_label(text) for text in _less_indented(before, following)][::-1] if path.endswith(".py") else []


def opened(chunk: Chunk) -> int:
    """How many more braces it opens than it closes."""
    if ("{" not in chunk.text and "}" not in chunk.text) or chunk.text.startswith(("//", "/*", "#")):
        return 0
    code = re.sub(r""""(?:\\.|[^"\\])*"|'\\?.'""", "", chunk.text)
    return code.count("{") - code.count("}")


def indentation(line: Chunk) -> int:
    return len(line.text) - len(line.text.lstrip())


def _open_braces(chunks: Sequence[Chunk]) -> Iterator[str]:
    closed = 0
    for chunk in reversed(chunks):
        closed -= opened(chunk)
        if closed < 0:
            closed = 0
            yield chunk.text


def _less_indented(lines: Sequence[Chunk], following: Chunk) -> Iterator[str]:
    limit = indentation(following)
    for line in reversed(lines):
        if indentation(line) < limit and not line.text.lstrip().startswith(("#", ")")):
            limit = indentation(line)
            yield line.text


def _label(opening: str) -> str:
    """A function or a type stays itself under a new signature; a branch or a loop does not under a new condition."""
    # A function with an empty body is in one chunk with what follows it.
    opening = re.split(r"[)}]\s*\{\s*\}", opening)[-1]
    if control := _CONTROL.fullmatch(opening):
        return normalise(control[1]).rstrip("{:")
    named = _TYPE.search(opening) or _FUNCTION.search(opening)
    return normalise(named[1] if named else opening)
