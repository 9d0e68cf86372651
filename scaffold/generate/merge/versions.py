"""The three versions of a text, and their merge chunk by chunk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from scaffold.generate.merge.align import regions
from scaffold.generate.merge.chunks import Chunk, fingerprints
from scaffold.generate.merge.scopes import enclosing

Sides = tuple[list[Chunk], list[Chunk]]
"""A result with every conflict settled for the hand edit, and for the generated code."""


class Versions(NamedTuple):
    base: list[Chunk]
    """As it was last generated. A chunk that neither side still has is without text."""
    ours: list[Chunk]
    """As it is in the tree."""
    theirs: list[Chunk]
    """As it is generated now."""
    path: str

    @classmethod
    def of(cls, base: Sequence[str], ours: list[Chunk], theirs: list[Chunk], path: str) -> Versions:
        known = {chunk.fingerprint: chunk for chunk in (*ours, *theirs)}
        return cls([known.get(each) or Chunk("", "", each) for each in base], ours, theirs, path)

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")

    def note(self, text: str, above: Chunk) -> Chunk:
        """A comment for the hand edit's side of a conflict."""
        newline = "\r\n" if "\r\n" in above.gap else "\n"
        margin = above.gap.rpartition("\n")[2] if "\n" in above.gap else ""
        return Chunk(newline + margin, f"{'#' if self.is_python else '//'} {text}", "")

    def merged(self) -> Sides:
        base, ours, theirs, path = self
        sides: Sides = [], []
        for mine, other, who in regions(*map(fingerprints, (base, ours, theirs))):
            kept, fresh = ours[mine], theirs[other]
            if who == "ours":
                # Chunks such as `}` match anywhere, so a place that looks unchanged may now be in another function.
                first = (kept or fresh)[0]
                home = enclosing(ours[: mine.start], first, path)
                if home == enclosing(sides[1], first, path):
                    fresh = kept
                else:
                    kept = [self.note(f"This edit was in: {' > '.join(home) or 'the outermost scope'}", first), *kept]
            elif fingerprints(kept) == fingerprints(fresh):
                fresh = kept
            elif kept and fresh:
                fresh[0] = fresh[0]._replace(gap=kept[0].gap)
            sides[0].extend(fresh if who == "theirs" else kept)
            sides[1].extend(fresh)
        return sides
