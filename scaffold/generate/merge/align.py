"""Lines up sequences of fingerprints: a base with one side, or with both."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Hunk(NamedTuple):
    """The base's chunks from `start` to `end` became a side's chunks from `first` to `last`, ends excluded."""

    start: int
    end: int
    first: int
    last: int


def hunks(base: Sequence[str], side: Sequence[str]) -> Iterator[Hunk]:
    """What occurs once in each is matched first, so that a class is not taken for another with the same boilerplate."""
    if list(base) == list(side):
        return
    from difflib import SequenceMatcher

    in_base, in_side = Counter(base), Counter(side)
    here, there = (
        {each: at for at, each in enumerate(one) if in_base[each] == in_side[each] == 1} for one in (base, side)
    )
    unique = list(here)
    blocks = SequenceMatcher(None, unique, list(there), autojunk=False).get_matching_blocks()
    anchors = [(here[each], there[each]) for at, _, size in blocks for each in unique[at : at + size]]
    start = first = 0
    for end, last in (*anchors, (len(base), len(side))):
        if start < end or first < last:
            matcher = SequenceMatcher(None, base[start:end], side[first:last], autojunk=False)
            for tag, *places in matcher.get_opcodes():
                if tag != "equal":
                    yield Hunk(start + places[0], start + places[1], first + places[2], first + places[3])
        start, first = end + 1, last + 1


def regions(base: Sequence[str], ours: list[str], theirs: list[str]) -> Iterator[tuple[slice, slice, str]]:
    """Cuts both sides into matching stretches, and says who changed each: nobody, ours, theirs or both."""
    pending = sorted(
        (hunk, side) for side, fingerprints in enumerate((ours, theirs)) for hunk in hunks(base, fingerprints)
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

    while pending:
        group = [pending.pop(0)]
        start, end = group[0][0][:2]
        while pending and (pending[0][0].start < end or any(clash(each, pending[0]) for each in group)):
            group.append(pending.pop(0))
            end = max(end, group[-1][0].end)
        growth = [sum(h.last - h.first - h.end + h.start for h, by in group if by == side) for side in (0, 1)]
        who = {("ours", "theirs")[side] for _, side in group}
        yield *advance(start - done), "nobody"
        yield *advance(end - start, growth), who.pop() if len(who) == 1 else "both"
        done = end
    yield *advance(len(base) - done), "nobody"
