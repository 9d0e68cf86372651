"""The keys that say what crosses between the ranks, and how."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.errors import Problem
from scaffold.model.operator import Operator
from scaffold.model.patterns import BY_COLUMNS, PATTERNS
from scaffold.model.patterns.base import Pattern
from scaffold.spec.fields import Values


def pattern_of(values: Values) -> Pattern:
    pattern = PATTERNS[values["pattern"]]
    return BY_COLUMNS.get(pattern.name, pattern) if values["split"] == "columns" else pattern


def exchange_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if values.is_wrong("pattern"):
        return
    pattern = operator.pattern
    if "split" in values.given and pattern.name not in BY_COLUMNS:
        cause = f"{pattern.name} has only one way to share its data out."
        yield Problem(cause, f"Drop split; it is for {', '.join(BY_COLUMNS)}.", values.where("split"))
    if pattern.joins_rows and operator.has_token_scales:
        cause = (
            "With split: columns a row has a part from each rank, each with a scale of its own, "
            "and one int32 product cannot hold their sum."
        )
        yield Problem(
            cause, "Use fp16 or bf16 with no quant, or int8 with `dequant: {a_scale: tensor}`.", values.where("split")
        )
