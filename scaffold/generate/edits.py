"""Which lines of an operator are not as they were generated. Formatting is no edit."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from scaffold.generate.merge import edited_lines
from scaffold.generate.record import RECORD, Fingerprint, Place, Record, whole_digest
from scaffold.generate.site import Site
from scaffold.generate.text import Text


class HandEdit(NamedTuple):
    path: str
    first_line: int
    last_line: int
    """Inclusive. Deleted lines count as the line that follows them."""


def hand_edits(root: Path, name: str) -> list[HandEdit] | None:
    """In the operator's own files and in its blocks of shared ones. None if the tool did not make the operator."""
    site = Site(root)
    record = site.record_at(f"examples/{name}/{RECORD}") or site.record_at(RECORD)
    return None if record is None else edits_of(site, record)


def edits_of(site: Site, record: Record) -> list[HandEdit]:
    in_files = (edit for path, base in record.files.items() for edit in edits_in_file(site, path, base))
    in_blocks = (edit for place, base in record.blocks.items() for edit in edits_in_block(site, place, base))
    return sorted([*in_files, *in_blocks])


def edits_in_file(site: Site, path: str, base: Fingerprint) -> list[HandEdit]:
    data = site.own_file(path)
    return [] if data is None else _edits(base, Text.of(data).body, path, 0)


def edits_in_block(site: Site, place: Place, base: Fingerprint) -> list[HandEdit]:
    text = site.own_block(place)
    if text is None:
        return []
    point, data = site.points[place.point], site.shared_file(place.point)
    span = point.span(data, place.key)
    return _edits(base, text, point.path, data.count(b"\n", 0, span.start if span else 0))


def _edits(base: Fingerprint, text: str, path: str, lines_above: int) -> list[HandEdit]:
    ranges = [] if whole_digest(text) == base.whole else edited_lines(base.chunks, text, path)
    return [HandEdit(path, lines_above + first, lines_above + last) for first, last in ranges]
