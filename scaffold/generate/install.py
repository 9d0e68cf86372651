"""Puts an operator into a tree for the first time: its files, its blocks and its record."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from scaffold.checkout import Block, TouchPoints
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.committed import with_ignore_warnings
from scaffold.generate.record import RECORD, Record, stored_names
from scaffold.generate.site import Site, file_bytes
from scaffold.model.names import Names
from scaffold.plan import Plan
from scaffold.render.rendered import RenderedFile


def install(
    points: TouchPoints,
    names: Names,
    files: Sequence[RenderedFile],
    blocks: Sequence[Block],
    origin: str,
    notes: Iterable[str] = (),
) -> Plan:
    """For an operator with no spec, such as a fork. `remove` undoes it, and `sync` leaves it alone."""
    site = Site(points.checkout.root, points)
    put(site, Record(origin, stored_names(names), None, {}, {}), files, blocks)
    return with_ignore_warnings(site.draft.plan(notes))


def repeated(points: TouchPoints, names: Names, origin: str) -> Plan | None:
    """A plan that changes nothing, if `install` has already been applied with these names and this origin."""
    site = Site(points.checkout.root, points)
    record = site.record_at(f"{names.example_dir}/{RECORD}")
    same = record and record.origin == origin and record.names == stored_names(names)
    return unchanged(site, record) if record and same else None


def unchanged(site: Site, record: Record, *notes: str) -> Plan:
    for path in (*record.files, record.beside(RECORD)):
        if (data := site.own_file(path)) is not None:
            site.draft.write(path, data)
    return site.draft.plan([f"{record.name} is here already, so nothing changed.", *notes])


def put(site: Site, record: Record, files: Sequence[RenderedFile], blocks: Sequence[Block]) -> None:
    """`record` brings the origin and the names."""
    if taken := [in_the_way(file.path) for file in files if site.draft.read(file.path) is not None]:
        raise BadInput(*taken)
    for file in files:
        site.draft.write(file.path, file_bytes(file), file.executable)
    site.add_blocks(blocks)
    site.draft.write(record.beside(RECORD), site.describe(record, files, blocks).encode())


def in_the_way(path: str) -> Problem:
    cause = "The operator needs a file of this name, but one that coc-scaffold did not make is here."
    return Problem(cause, "Move it away, or choose another name or folder.", Location(path))
