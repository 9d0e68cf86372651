"""`remove`: takes out what the record lists, and nothing else."""

from __future__ import annotations

from pathlib import Path

from scaffold.errors import Failed, Location, Problem
from scaffold.generate.edits import edits_of
from scaffold.generate.neighbours import stale_uses, without_lost_blocks
from scaffold.generate.record import PROJECT, RECORD, SPEC, Record, whole_digest
from scaffold.generate.site import Site
from scaffold.generate.text import Text
from scaffold.plan import Plan

_CURE = "Nothing was removed. Save the change elsewhere if you need it, then pass --force."


def plan_remove(root: Path, name: str, *, force: bool = False) -> Plan:
    site = Site(root)
    (record,) = site.records([name])
    record = without_lost_blocks(site, record)
    if not force and (losses := _losses(site, record)):
        raise Failed(*losses)
    for place in record.blocks:
        if site.own_block(place) is not None:
            site.remove_block(place)
    for path in (*record.files, record.beside(RECORD), *([record.beside(SPEC)] if record.spec else [])):
        if site.own_file(path) is not None:
            site.draft.delete(path)
    folder = "" if record.origin == PROJECT else f"examples/{record.name}"
    return site.draft.plan([f"Removed {record.name}.", *site.leftovers(folder), *stale_uses(site, [(record, None)])])


def _losses(site: Site, record: Record) -> list[Problem]:
    losses = []
    for path, first, last in edits_of(site, record):
        lines = "This line was" if first == last else f"Lines {first} to {last} were"
        losses.append(Problem(f"{lines} edited by hand.", _CURE, Location(path, first)))
    spec = site.own_file(record.beside(SPEC))
    if record.spec and spec is not None and whole_digest(Text.of(spec).body) != record.spec:
        losses.append(Problem("The spec was edited after the last sync.", _CURE, Location(record.beside(SPEC))))
    return losses
