"""A three-way merge whose base is known only by its chunks' fingerprints.

That is enough: the base only says who changed what, and every character of the result comes from one of the two sides.
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from scaffold.generate.merge.chunks import Chunk, split
from scaffold.generate.merge.rename import respell
from scaffold.generate.merge.scopes import enclosing, note_on


class Hunk(NamedTuple):
    """The base's chunks from `start` to `end` became a side's chunks from `first` to `last`, ends excluded."""

    start: int
    end: int
    first: int
    last: int


class Merged(NamedTuple):
    """The result with every conflict settled for one side, and for the other. They are equal if there is none."""

    by_hand: str
    generated: str


def merge(base: Sequence[str], edited: str, generated: str, path: str, renamed: Mapping[str, str]) -> Merged:
    """`renamed` maps the base's words to those of `generated`."""
    newline = "\r\n" if "\r\n" in generated else "\n"
    # A first chunk needs a line break before it too, since it may not stay the first.
    ours, theirs = split(newline + edited, path), split(newline + generated, path)
    # Compared under its old names, a chunk that was only renamed is no change, and cannot conflict.
    former = {new: old for old, new in renamed.items()}
    old_fingerprints = _former_fingerprints(theirs, former, path, set(base))
    our_fingerprints = [old_fingerprints.get(chunk.fingerprint, chunk.fingerprint) for chunk in ours]
    base = [base[index] for index in _in_order_of(ours, our_fingerprints, base)]
    order = _in_order_of(
        ours, our_fingerprints, [old_fingerprints.get(chunk.fingerprint, chunk.fingerprint) for chunk in theirs]
    )
    theirs = [theirs[index] for index in order]
    their_fingerprints = [old_fingerprints.get(chunk.fingerprint, chunk.fingerprint) for chunk in theirs]

    respelled = [chunk._replace(text=respell(chunk.text, renamed)) for chunk in ours]
    sides: tuple[list[Chunk], list[Chunk]] = [], []
    for mine, other, who in _regions(base, our_fingerprints, their_fingerprints):
        kept, fresh = respelled[mine], theirs[other]
        if who == "nobody":
            pairs = zip(ours[mine], fresh, strict=True)
            kept = fresh = [
                old if old.fingerprint == new.fingerprint else new._replace(gap=old.gap) for old, new in pairs
            ]
        elif who == "ours":
            # Chunks such as `}` match anywhere, so a place that looks unchanged may now be in another function.
            first = (kept or fresh)[0]
            home = enclosing(respelled[: mine.start], first, path)
            if home == enclosing(sides[1], first, path):
                fresh = kept
            else:
                kept = [Chunk(newline, note_on(home, path), ""), *kept]
        elif our_fingerprints[mine] == their_fingerprints[other]:
            fresh = kept
        elif kept and fresh:
            fresh[0] = fresh[0]._replace(gap=kept[0].gap)
        sides[0].extend(fresh if who == "theirs" else kept)
        sides[1].extend(fresh)
    tail = edited[len(edited.rstrip()) :]
    return Merged(_joined(sides[0], newline) + tail, _joined(sides[1], newline) + tail)


def edited_lines(base: Sequence[str], text: str, path: str) -> list[tuple[int, int]]:
    """The first and last line of each hand edit. A deletion counts as the line that follows it."""
    chunks = split(text, path)
    fingerprints = [chunk.fingerprint for chunk in chunks]
    lines, line = [], 1
    for chunk in chunks:
        line += chunk.gap.count("\n")
        lines.append((line, line + chunk.text.count("\n")))
        line = lines[-1][1]
    lines.append((line, line))
    ranges: list[tuple[int, int]] = []
    for hunk in _hunks([base[index] for index in _in_order_of(chunks, fingerprints, base)], fingerprints):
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


def _former_fingerprints(chunks: list[Chunk], former: Mapping[str, str], path: str, base: set[str]) -> dict[str, str]:
    fingerprints = {}
    for chunk in chunks if former else ():
        before = split(respell(chunk.text, former), path)
        if len(before) == 1 and before[0].fingerprint in base:
            fingerprints[chunk.fingerprint] = before[0].fingerprint
    return fingerprints


def _in_order_of(chunks: list[Chunk], fingerprints: list[str], other: Sequence[str]) -> list[int]:
    """The indices of `other`, with its includes in the order of `chunks`, so that sorting them is no edit."""
    order = list(range(len(other)))
    place = {fingerprint: index for index, fingerprint in enumerate(other)}
    here, there = Counter(fingerprints), Counter(other)
    for sortable, run in groupby(zip(chunks, fingerprints, strict=True), key=lambda pair: pair[0].sortable):
        wanted = [
            place[fingerprint] for _, fingerprint in run if sortable and here[fingerprint] == there[fingerprint] == 1
        ]
        for slot, index in zip(sorted(wanted), wanted, strict=True):
            order[slot] = index
    return order


def _hunks(base: Sequence[str], side: Sequence[str]) -> Iterator[Hunk]:
    if list(base) == list(side):
        return
    from difflib import SequenceMatcher

    for tag, start, end, first, last in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Hunk(start, end, first, last)


def _regions(base: Sequence[str], ours: list[str], theirs: list[str]) -> Iterator[tuple[slice, slice, str]]:
    """Cuts both sides into matching stretches, and says who changed each: nobody, ours, theirs or both."""
    hunks = sorted(
        (hunk, side) for side, fingerprints in enumerate((ours, theirs)) for hunk in _hunks(base, fingerprints)
    )
    at, done = [0, 0], 0

    def advance(length: int, growth: Sequence[int] = (0, 0)) -> tuple[slice, slice]:
        start = at[:]
        at[:] = [at[side] + length + growth[side] for side in (0, 1)]
        return slice(start[0], at[0]), slice(start[1], at[1])

    def clash(earlier: tuple[Hunk, int], later: tuple[Hunk, int]) -> bool:
        """Neighbouring changes merge, unless they are insertions at one place, or would say something twice."""
        if earlier[1] == later[1] or earlier[0].end != later[0].start:
            return False
        brought = [set((ours, theirs)[side][hunk.first : hunk.last]) for hunk, side in (earlier, later)]
        return earlier[0].start == later[0].end or bool(brought[0] & brought[1])

    while hunks:
        group = [hunks.pop(0)]
        start, end = group[0][0][:2]
        while hunks and (hunks[0][0].start < end or any(clash(each, hunks[0]) for each in group)):
            group.append(hunks.pop(0))
            end = max(end, group[-1][0].end)
        growth = [sum(h.last - h.first - h.end + h.start for h, by in group if by == side) for side in (0, 1)]
        who = {("ours", "theirs")[side] for _, side in group}
        yield *advance(start - done), "nobody"
        yield *advance(end - start, growth), who.pop() if len(who) == 1 else "both"
        done = end
    yield *advance(len(base) - done), "nobody"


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
