"""The operators that `check --format markdown` describes."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.check.review import example_section
from scaffold.checkout.index import Index
from scaffold.generate.edits import edits_of
from scaffold.generate.record import RECORD
from scaffold.generate.site import Site


def sections(index: Index, names: list[str]) -> Iterator[str]:
    """For these examples, or for all that the tool made. None if the tree cannot be read: the findings say why."""
    site = Site(index.checkout.root, index.points)
    for name in () if index.problems else names or index.examples:
        record = site.record_at(f"examples/{name}/{RECORD}")
        if record or names:
            yield example_section(index, name, edits_of(site, record) if record else None)
