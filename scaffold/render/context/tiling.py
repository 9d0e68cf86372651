"""What the templates are told about the tilings that the example and the binding choose."""

from __future__ import annotations

from typing import Any

from scaffold.model import limits
from scaffold.model.operator import Operator
from scaffold.model.sizes import Tiling
from scaffold.model.tilings import LEAST_COMM, rule_of
from scaffold.model.tilings.rule import COMM_RESULTS

SIZE_FIELDS = {"m": "m", "n": "n", "k": "k", "ranks": "rankSize", "experts": "expertNum"}
"""The members of CocTilingParams that hold a formula's variables."""
_COMM_FIELDS = ("commInterval", "commTileM", "commBlockM", "commDataSplit", "commNpuSplit")
_SHORT_FORMULA = 80


def _tiling_fields(tiling: Tiling) -> list[tuple[str, int]]:
    return list(zip(("m0", "n0", "k0", *_COMM_FIELDS), (*tiling.tile[:3], *tiling.comm), strict=True))


def tiling_context(op: Operator) -> dict[str, Any]:
    used_tiles = {op.tiles[0], *(tuned.tiling.tile for tuned in op.tuned)}
    rule = rule_of(op) if op.tiling_follows_shape else ()
    used = {name for each in rule for name in each.formula.variables}
    # A short result that nothing else uses, and that needs no comment, goes straight into its field.
    direct = {each.name: each.formula.cpp for each in rule if each.name in COMM_RESULTS and not each.why}
    direct = {name: value for name, value in direct.items() if name not in used and len(value) <= _SHORT_FORMULA}
    results = zip(_COMM_FIELDS, (direct.get(name, name) for name in COMM_RESULTS), LEAST_COMM, strict=True)
    return {
        "example_tiles": [tile for tile in op.tiles if rule or tile in used_tiles],
        "tiling_fields": _tiling_fields,
        "tuned_entries": sorted(op.tuned, key=lambda each: -each.workload.m),
        "rule": rule,
        "rule_sizes": [(name, field) for name, field in SIZE_FIELDS.items() if name in used],
        "rule_uses_cores": "cores" in used,
        "rule_constants": [each for each in rule if each.name not in direct],
        "rule_results": [(field, value) for field, value, least in results if value != str(least)],
        # The stages of a kernel that computes first fit at any interval that its rule can give.
        "rule_may_overflow": not op.pattern.pipeline.computes_first,
        "least_comm": list(zip(_COMM_FIELDS, LEAST_COMM, strict=True)),
        "most_comm_rows": limits.most_comm_rows,
    }
