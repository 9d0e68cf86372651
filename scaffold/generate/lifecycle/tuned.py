"""Writes the winning tilings into a spec's `tuned` list, and leaves its other lines as they are."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.merge.text import FileText
from scaffold.model.dtypes import DType
from scaffold.model.operator import TRANSPOSE_NAMES, Operator, Tuned
from scaffold.model.sizes import Tiling, Workload
from scaffold.plan import Draft, Plan
from scaffold.spec.catccos import keys
from scaffold.spec.load import parse_spec
from scaffold.spec.reading.document import YamlNode, parse
from scaffold.spec.saved import flow

_KEY = "tuned"


def plan_save(root: Path, spec_file: str, dtype: DType, winners: Sequence[tuple[Workload, Tiling]]) -> Plan:
    draft = Draft(root)
    text = FileText.of(draft.read(spec_file) or b"")
    body = text.body.replace("\r\n", "\n")
    operator = parse_spec(body, spec_file).operator
    assert isinstance(operator, Operator)
    # An entry does not say how many experts there were, so it reads back with the spec's number.
    tuned = [Tuned(operator.workload(*w[:4], (w.trans_a, w.trans_b)), dtype, tiling) for w, tiling in winners]
    edited = _with_entries(body, spec_file, operator.tuned, tuned)
    try:
        parse_spec(edited, spec_file)
    except BadInput as error:
        cause = f"The spec would not be valid with these tilings: {error.problems[0].cause}"
        raise BadInput(Problem(cause, f"Add them under `{_KEY}:` by hand.", Location(spec_file))) from error
    if edited != body:
        draft.write(spec_file, text.encode(edited.replace("\n", text.newline)))
    return draft.plan([f"Next: coc-scaffold sync {operator.names.snake}"])


def _with_entries(text: str, file: str, present: Sequence[Tuned], winners: Sequence[Tuned]) -> str:
    lines = text.rstrip("\n").split("\n")
    top = parse(text, file, []).value
    assert isinstance(top, dict)
    starts_at = {(each.workload, each.dtype): each.min_m for each in present}
    winners = [each._replace(min_m=starts_at.get((each.workload, each.dtype))) for each in winners]
    new = {(each.workload, each.dtype): each for each in winners if each not in present}
    if not new:
        return text
    if _KEY not in top:
        heading = [f"# {keys.OPERATOR.keys[_KEY].doc}", f"{_KEY}:"]
        return "\n".join([*lines, *heading, *(f"  - {_entry(each)}" for each in new.values()), ""])

    start = _index(top[_KEY])
    following = min((_index(node) for node in top.values() if _index(node) > start), default=len(lines))
    end = _end(lines, start, following)
    listed = top[_KEY].value
    starts = [_index(node) for node in listed] if isinstance(listed, list) else []
    dashes = [re.match(r" *- ", lines[index]) for index in starts]
    if dashes and all(dashes):
        block, dash = lines[start : starts[0]], next(filter(None, dashes))[0]
        for each, first, following in zip(present, starts, [*starts[1:], end], strict=True):
            winner = new.pop((each.workload, each.dtype), None)
            last = _end(lines, first, following)
            block += [dash + _entry(winner), *lines[last:following]] if winner else lines[first:following]
    else:  # An empty list, or one in brackets: there is no line per entry to keep.
        block, dash = [f"{_KEY}:"], "  - "
        new = {**{(each.workload, each.dtype): each for each in present}, **new}
    return "\n".join([*lines[:start], *block, *(dash + _entry(each) for each in new.values()), *lines[end:], ""])


def _index(node: YamlNode) -> int:
    return (node.where.line or 1) - 1


def _end(lines: list[str], start: int, following: int) -> int:
    """Blank lines and comments before whatever follows belong to that."""
    while following > start + 1 and lines[following - 1].strip()[:1] in ("", "#"):
        following -= 1
    return following


def _entry(tuned: Tuned) -> str:
    w = tuned.workload
    rows = {"min_m": tuned.min_m} if tuned.min_m else {}
    which = {**rows, "m": w.m, "n": w.n, "k": w.k, "ranks": w.ranks, "dtype": tuned.dtype.name}
    tiling = {"m0": tuned.tiling.tile.m, **tuned.tiling.comm._asdict()}
    return flow({**which, "transpose": TRANSPOSE_NAMES[w.trans_a, w.trans_b], **tiling})
