"""Cuts the three versions of a body into sections: one for each step, and others for the code around the steps.

In C++ a section starts with its title, which is a comment after a blank line. In Python each generated line starts one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from scaffold.generate.merge.align import hunks
from scaffold.generate.merge.chunks import Chunk, fingerprints
from scaffold.generate.merge.scopes import indentation, opened
from scaffold.generate.merge.versions import Versions

_STEP_TITLE = re.compile(r"//\s*\w+(?:\s*$|:|\s*=)")
_START = Chunk("", "", "start")
"""The title of what comes before the first title."""


class BodySection(NamedTuple):
    title: Chunk
    chunks: list[Chunk]
    """With the title."""

    @property
    def is_step(self) -> bool:
        return bool(_STEP_TITLE.match(self.title.text))


class Part(NamedTuple):
    """What the base's sections from `start` to `end` are in the tree. They are several if an edit took a title away."""

    start: int
    end: int
    before: list[Chunk]
    after: list[Chunk]

    @property
    def is_edited(self) -> bool:
        return fingerprints(self.before) != fingerprints(self.after)

    @property
    def added(self) -> list[Chunk]:
        changes = hunks(fingerprints(self.before), fingerprints(self.after))
        return [chunk for hunk in changes for chunk in self.after[hunk.first : hunk.last]]

    @property
    def appended(self) -> list[Chunk]:
        """What was added after the last generated chunk."""
        changes = hunks(fingerprints(self.before), fingerprints(self.after))
        return next((self.after[hunk.first :] for hunk in changes if hunk.start == len(self.before)), [])

    @property
    def changes_code(self) -> bool:
        before, after = (
            fingerprints(each for each in side if not each.is_comment) for side in (self.before, self.after)
        )
        return before != after


class Outline(NamedTuple):
    old: list[BodySection]
    parts: list[Part]
    """Together they cover the old sections, and all of the text in the tree."""
    new: list[BodySection]


def outline(body: Versions) -> Outline:
    def is_title(chunk: Chunk) -> bool:
        comment = chunk.is_comment and (chunk.follows_blank_line or bool(_STEP_TITLE.match(chunk.text)))
        return body.is_python or comment or opened(chunk) < 0

    titles = {chunk.fingerprint for chunk in (*body.base, *body.ours, *body.theirs) if is_title(chunk)}

    def sections(chunks: list[Chunk]) -> list[BodySection]:
        starts = [at for at, chunk in enumerate(chunks) if chunk.fingerprint in titles]
        cuts = enumerate(pairwise((0, *starts, len(chunks))))
        return [BodySection(chunks[start] if number else _START, chunks[start:end]) for number, (start, end) in cuts]

    old = sections(body.base)
    places = [at for at in _outside_own_blocks(body) if body.ours[at].fingerprint in titles]
    found = _find_titles([each.title for each in old[1:]], [body.ours[at] for at in places])
    starts = [(0, 0), *((number + 1, places[at]) for number, at in found), (len(old), len(body.ours))]
    parts = []
    for (start, first), (end, last) in pairwise(starts):
        after = body.ours[first:last]
        if fingerprints(after) == fingerprints(old[start].chunks):
            parts.append(Part(start, start + 1, old[start].chunks, after))
            parts += [Part(deleted, deleted + 1, old[deleted].chunks, []) for deleted in range(start + 1, end)]
        else:
            parts.append(Part(start, end, [chunk for each in old[start:end] for chunk in each.chunks], after))
    return Outline(old, parts, sections(body.theirs))


def _outside_own_blocks(body: Versions) -> Iterator[int]:
    """Steps that the user has put under an `if` or an `#ifdef` cannot move one by one."""
    generated = set(fingerprints(body.base))
    if body.is_python:
        margin = min((indentation(line) for line in body.ours if not line.is_comment), default=0)
        yield from (
            at for at, line in enumerate(body.ours) if line.fingerprint in generated or indentation(line) == margin
        )
        return
    own: list[bool] = []
    for at, chunk in enumerate(body.ours):
        if not any(own):
            yield at
        if opened(chunk) > 0 or re.match(r"#\s*if", chunk.text):
            own.append(chunk.fingerprint not in generated)
        elif own and (opened(chunk) < 0 or re.match(r"#\s*endif", chunk.text)):
            own.pop()


def _find_titles(titles: list[Chunk], candidates: list[Chunk]) -> Iterator[tuple[int, int]]:
    """Pairs of indices. A title that was edited is the candidate in its place that is most like it."""
    from difflib import SequenceMatcher

    done = taken = 0
    for start, end, first, last in hunks(fingerprints(titles), fingerprints(candidates)):
        yield from zip(range(done, start), range(taken, first), strict=True)
        done, taken = end, last
        if end - start == last - first == 1:
            yield start, first
            continue
        for number in range(start, end):
            text = titles[number].text.strip()
            likeness = {
                at: SequenceMatcher(None, text, candidates[at].text.strip()).ratio() for at in range(first, last)
            }
            if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] > 0.75:
                yield number, best
                first = best + 1
    yield from zip(range(done, len(titles)), range(taken, len(candidates)), strict=True)
