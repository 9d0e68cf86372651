"""Infers how wide each value is. A half is half as wide as its argument, and a tensor is as wide as what it meets."""

from __future__ import annotations

from typing import NamedTuple


class _Unknown:
    """A tensor's width, until it is tied to another."""

    def __init__(self) -> None:
        self.equals: Width | None = None


class Width(NamedTuple):
    base: _Unknown
    halvings: int

    @classmethod
    def unknown(cls) -> Width:
        return cls(_Unknown(), 0)

    def halved(self, times: int = 1) -> Width:
        return Width(self.base, self.halvings + times)

    def resolved(self) -> Width:
        width = self
        while width.base.equals is not None:
            width = width.base.equals.halved(width.halvings)
        return width

    def relative_to(self, other: Width) -> int | None:
        """How often `other` is halved to give this width. None if nothing ties the two together."""
        mine, theirs = self.resolved(), other.resolved()
        return mine.halvings - theirs.halvings if mine.base is theirs.base else None

    def tie(self, other: Width) -> int:
        """Makes the two equal unless they are known to differ, and returns that difference."""
        difference = self.relative_to(other)
        if difference is None:
            mine = self.resolved()
            mine.base.equals = other.halved(-mine.halvings)
        return difference or 0
