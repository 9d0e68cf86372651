"""The keys that say what crosses between the ranks, and how."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.errors import Problem
from scaffold.model.arch import ASCEND950
from scaffold.model.operator import Operator
from scaffold.model.patterns import ALL_PATTERNS, BY_COLUMNS
from scaffold.model.patterns.base import Pattern
from scaffold.model.transports import UDMA
from scaffold.spec.reading.fields import Values


def pattern_of(values: Values) -> Pattern:
    pattern = ALL_PATTERNS[values["pattern"]]
    return BY_COLUMNS.get(pattern.name, pattern) if values["split"] == "columns" else pattern


def exchange_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if values.is_wrong("pattern"):
        return
    yield from _split_problems(operator, values)
    if operator.transport.is_queued:
        yield from _transport_problems(operator, values)


def _split_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    pattern = operator.pattern
    if "split" in values.given and pattern.name not in BY_COLUMNS:
        cause = f"{pattern.name} has only one way to share its data out."
        yield Problem(cause, f"Drop split; it is for {', '.join(BY_COLUMNS)}.", values.where("split"))


def _transport_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    title, where = operator.transport.name.upper(), values.where("transport")
    if operator.pattern.name != "allgather_matmul":
        cause = f"{operator.pattern.name} cannot be generated with {title}."
        yield Problem(cause, "Drop transport; it is for allgather_matmul.", where)
        return
    if operator.transport is UDMA and operator.arch != ASCEND950:
        yield Problem(f"{operator.arch.title} has no UDMA.", "Set arch to ascend950, or transport to rdma.", where)
    if operator.transposes_a:
        cause = f"{title} copies one run of bytes, and a rank's rows are not contiguous when A is transposed."
        yield Problem(cause, "Keep only nn and nt.", values.where("transposes"))
    if operator.torch:
        cause = f"The tree's PyTorch binding starts SHMEM with its default engine, which has no {title} queues."
        yield Problem(cause, "Drop torch or transport.", values.where("torch"))
