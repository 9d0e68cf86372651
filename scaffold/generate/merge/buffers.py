"""Whether a hand edit still finds the same things in UB's buffers after the steps around it have changed.

The generator hands buffers on from one value to the next, and places only the barriers that its own code needs.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scaffold.generate.merge.chunks import Chunk, normalise

_BUFFER = re.compile(r"AscendC::LocalTensor<[^;(]*>(\w+);|autoconst&(\w+)=(\w+);")
_TARGET = re.compile(r"(AscendC::)?[\w:]+(?:<[^(]*>)?\((\w+)")
_WAITS = re.compile(r"PipeBarrier|ToLanes\(")


class Surroundings(NamedTuple):
    """The chunks of a `Compute` before and after an edited section."""

    before: list[Chunk]
    after: list[Chunk]


class _Use(NamedTuple):
    statement: str
    reads: bool
    writes: bool


def buffer_names(chunks: Iterable[Chunk]) -> set[str]:
    return {match[1] or match[2] for chunk in chunks if (match := _BUFFER.fullmatch(normalise(chunk.text)))}


def words(chunks: Iterable[Chunk]) -> set[str]:
    return {word for chunk in chunks if not chunk.is_comment for word in re.findall(r"(?<![\w.])\w+", chunk.text)}


def is_disturbed(buffer: str, section: list[Chunk], was: Surroundings, now: Surroundings) -> bool:
    """Whether the section would read another value from the buffer, or overwrite one that a later step needs."""

    def reader(around: Surroundings) -> str | None:
        use = next(_uses(buffer, around.after, around), None)
        return use.statement if use and use.reads else None

    uses = list(_uses(buffer, section, was))
    if uses and uses[0].reads and _since_overwritten(buffer, was) != _since_overwritten(buffer, now):
        return True
    return any(use.writes for use in uses) and reader(now) not in (None, reader(was))


def loses_its_barrier(section: list[Chunk], was: Surroundings, now: Surroundings) -> bool:
    """Whether a barrier followed the section's last instruction, and no longer does."""

    def waits(chunks: Iterable[Chunk]) -> bool:
        calls = (each.text for each in chunks if not each.is_comment and "(" in each.text and "Flag<" not in each.text)
        return bool(_WAITS.search(next(calls, "")))

    return not waits(section[-1:]) and waits(was.after) and not waits(now.after)


def _since_overwritten(buffer: str, around: Surroundings) -> list[str]:
    """The statements that made the value which the buffer holds at the start of the section."""
    made: list[str] = []
    for use in _uses(buffer, around.before, around):
        if use.writes:
            made = [*made, use.statement] if use.reads else [use.statement]
    return made


def _uses(buffer: str, chunks: list[Chunk], around: Surroundings) -> Iterator[_Use]:
    """An instruction writes its first argument. Any function but Ascend C's own may read that one too."""
    declared = (_BUFFER.fullmatch(normalise(chunk.text)) for chunk in (*around.before, *around.after))
    aliases = {match[2]: match[3] for match in declared if match and match[2]}
    home = aliases.get(buffer, buffer)
    names = {home, *(alias for alias in aliases if aliases[alias] == home)}
    for chunk in chunks:
        code = "" if chunk.is_comment else normalise(chunk.text)
        count = sum(word in names for word in re.findall(r"(?<![\w.])\w+", code))
        if count and not _BUFFER.fullmatch(code):
            target = _TARGET.match(code)
            writes = bool(target and target[2] in names)
            if code.startswith("Custom(") and not writes:  # It gets two buffers to use as it likes.
                yield _Use(code, reads=False, writes=True)
            else:
                yield _Use(code, reads=count > 1 or not (writes and target and target[1]), writes=writes)
