"""A three-way merge whose base is known only by its chunks' fingerprints.

That is enough: the base only says who changed what, and every character of the result comes from one of the two sides.
"""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from scaffold.generate.merge.align import hunks
from scaffold.generate.merge.chunks import Chunk, fingerprints, split
from scaffold.generate.merge.rename import respell
from scaffold.generate.merge.scopes import enclosing
from scaffold.generate.merge.steps import merge_with_steps
from scaffold.generate.merge.versions import Versions

_POINTER = re.compile(r"GM_ADDR\s+ptr\w+\s*;|(?:args|params)\.ptr\w+\s*=[^;]*;")


class Merged(NamedTuple):
    """The result with every conflict settled for one side, and for the other. They are equal if there is none."""

    by_hand: str
    generated: str


def merge(
    base: Sequence[str],
    edited: str,
    generated: str,
    path: str,
    renamed: Mapping[str, str],
    *,
    leading_edits: bool = False,
) -> Merged:
    """`renamed` maps the base's words to those of `generated`. For `leading_edits`, see `steps.has_leading_edits`."""
    newline = "\r\n" if "\r\n" in generated else "\n"
    # A first chunk needs a line break before it too, since it may not stay the first.
    ours, theirs = split(newline + edited, path), split(newline + generated, path)
    if renamed:
        ours, theirs = _under_former_names(set(base), ours, theirs, path, renamed)
    base = [base[index] for index in _in_order_of(ours, base)]
    theirs = [theirs[index] for index in _in_order_of(ours, fingerprints(theirs))]
    ours = _without_adopted_pointers(set(base), ours, theirs, path)
    by_hand, regenerated = merge_with_steps(Versions.of(base, ours, theirs, path), leading_edits)
    tail = edited[len(edited.rstrip()) :]
    return Merged(_joined(by_hand, newline) + tail, _joined(regenerated, newline) + tail)


def edited_lines(base: Sequence[str], text: str, path: str) -> list[tuple[int, int]]:
    """The first and last line of each hand edit. A deletion counts as the line that follows it."""
    chunks = split(text, path)
    lines, line = [], 1
    for chunk in chunks:
        line += chunk.gap.count("\n")
        lines.append((line, line + chunk.text.count("\n")))
        line = lines[-1][1]
    lines.append((line, line))
    ranges: list[tuple[int, int]] = []
    for hunk in hunks([base[index] for index in _in_order_of(chunks, base)], fingerprints(chunks)):
        first = lines[hunk.first][0]
        last = lines[hunk.last - 1][1] if hunk.last > hunk.first else first
        if ranges and first <= ranges[-1][1] + 1:
            first = ranges.pop()[0]
        ranges.append((first, last))
    return ranges


def with_markers(by_hand: bytes, generated: bytes) -> tuple[bytes, list[int]]:
    """Both versions in one file, as git writes a conflict, and the line on which each conflict begins."""
    from difflib import SequenceMatcher

    newline = b"\r\n" if b"\r\n" in by_hand else b"\n"
    ours, theirs = (io.BytesIO(data).readlines() for data in (by_hand, generated))
    lines: list[bytes] = []
    places = []
    for tag, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes():
        if tag == "equal":
            lines += ours[start:end]
            continue
        places.append(len(lines) + 1)
        both = [b"<<<<<<< edited by hand", *ours[start:end], b"=======", *theirs[first:last], b">>>>>>> generated"]
        lines += [line if line.endswith(b"\n") else line + newline for line in both]
    return b"".join(lines), places


def _under_former_names(
    base: set[str], ours: list[Chunk], theirs: list[Chunk], path: str, renamed: Mapping[str, str]
) -> tuple[list[Chunk], list[Chunk]]:
    """Both sides with the new names in their text and the old in their fingerprints, so that a rename is no change."""
    former_words = {new: old for old, new in renamed.items()}
    former = {}
    for chunk in theirs:
        before = split(respell(chunk.text, former_words), path)
        if len(before) == 1 and before[0].fingerprint in base:
            former[chunk.fingerprint] = before[0].fingerprint
    ours, theirs = (
        [chunk._replace(fingerprint=former.get(chunk.fingerprint, chunk.fingerprint)) for chunk in side]
        for side in (ours, theirs)
    )
    # A longer name may need other line breaks, which the generated text has.
    fresh = {chunk.fingerprint: chunk.text for chunk in theirs}
    for index, chunk in enumerate(ours):
        if (text := respell(chunk.text, renamed)) != chunk.text:
            ours[index] = chunk._replace(text=fresh.get(chunk.fingerprint, text))
    return ours, theirs


def _without_adopted_pointers(base: set[str], ours: list[Chunk], theirs: list[Chunk], path: str) -> list[Chunk]:
    """Once the spec declares a tensor that was added by hand, the generated lines take the place of the same lines."""
    new = {chunk.fingerprint for chunk in theirs} - base

    def pointers(chunks: list[Chunk]) -> dict[int, tuple[str, ...]]:
        found = (at for at, chunk in enumerate(chunks) if chunk.fingerprint in new and _POINTER.fullmatch(chunk.text))
        return {at: (chunks[at].fingerprint, *enclosing(chunks[:at], chunks[at], path)) for at in found}

    mine = pointers(ours)
    generated = set(pointers(theirs).values()) if mine else set()
    # One under its generated comment is in its place already.
    placed = {at for at in mine if ours[at - 1].is_comment and ours[at - 1].fingerprint in new}
    return [chunk for at, chunk in enumerate(ours) if mine.get(at) not in generated or at in placed]


def _in_order_of(chunks: list[Chunk], other: Sequence[str]) -> list[int]:
    """The indices of `other`, with its includes in the order of `chunks`, so that sorting them is no edit."""
    order = list(range(len(other)))
    place = {fingerprint: index for index, fingerprint in enumerate(other)}
    here, there = Counter(fingerprints(chunks)), Counter(other)
    for sortable, run in groupby(chunks, key=lambda chunk: chunk.sortable):
        wanted = [place[each] for each in fingerprints(run) if sortable and here[each] == there[each] == 1]
        for slot, index in zip(sorted(wanted), wanted, strict=True):
            order[slot] = index
    return order


def _joined(chunks: Iterable[Chunk], newline: str) -> str:
    """The two sides may break their lines differently, and no code may end up behind a `//`."""
    parts, previous = [], None
    for chunk in chunks:
        gap = chunk.gap
        if previous and "\n" not in gap:
            trails = not chunk.starts_line and chunk.text.startswith(("//", "/*")) and previous.starts_line
            if chunk.starts_line or (previous.ends_line and not trails):
                gap = newline
        parts += [gap, chunk.text]
        previous = chunk
    return "".join(parts).removeprefix(newline)
