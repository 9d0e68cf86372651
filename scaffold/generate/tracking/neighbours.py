"""Where an operator meets code that is not its own: an abbreviation that it lost, and uses of its names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from scaffold.checkout.collisions import ABBREVIATED
from scaffold.checkout.cpp import without_comments
from scaffold.checkout.points.info import Abbreviations, OperatorNames
from scaffold.checkout.tree import CPP_SUFFIXES
from scaffold.generate.tracking.lock import PROJECT, OperatorLock
from scaffold.generate.tracking.work_tree import WorkTree


def abbreviation_rival(tree: WorkTree, lock: OperatorLock) -> str | None:
    """The operator that has this one's abbreviation, as after a rebase onto a branch that chose the same."""
    if lock.origin == PROJECT:
        return None
    names, short, long = lock.tree_names(), tree.points.one(Abbreviations), tree.points.one(OperatorNames)
    data = tree.shared_file(short.id)
    entry = short.find(data, names.abbr)
    rival = long.find(data, entry.value) if entry and entry.value != names.enum else None
    return rival.value if rival and rival.value != names.pascal else None


def without_lost_blocks(tree: WorkTree, lock: OperatorLock) -> OperatorLock:
    """If another operator has taken the abbreviation, its entries must be neither changed nor removed."""
    if not abbreviation_rival(tree, lock):
        return lock
    theirs = {(point.id, lock.names["abbr"]) for kind in ABBREVIATED for point in tree.points.all(kind)}
    return lock._replace(
        blocks={place: fingerprint for place, fingerprint in lock.blocks.items() if place[:2] not in theirs}
    )


def stale_uses(tree: WorkTree, gone: Iterable[tuple[OperatorLock, OperatorLock | None]]) -> list[str]:
    """A note, if hand-written code in the harness uses names that operators had. Pairs are old and new locks."""
    patterns = []
    for old, new in gone:
        if old.origin != PROJECT:
            was, now = old.tree_names(), new.tree_names() if new else None
            patterns += [was.enum] * (not now or now.enum != was.enum)
            suffixes = rf"(?:Launch)?{was.pascal}(?:Config(?:_M0_\d+)?|WithConfig|Operator|FP16|BF16|INT8)"
            patterns += [suffixes] * (not now or now.pascal != was.pascal)
    if not patterns:
        return []
    checkout, use = tree.points.checkout, re.compile(rf"\b(?:{'|'.join(patterns)})\b".encode())
    places = []
    for path in dict.fromkeys((checkout.info_header, *checkout.files(checkout.harness, CPP_SUFFIXES))):
        data = tree.own_file(path) or b""
        if use.search(data) and (match := use.search(code := without_comments(data))):
            line = code.count(b"\n", 0, match.start()) + 1
            places.append(f"{match[0].decode()} at {path}:{line}")
    return [f"Code that coc-scaffold did not write uses a name that is gone: {', '.join(places)}."] if places else []
