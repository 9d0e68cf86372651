"""What the templates are told about routing by top-k, the capacity and moe_ffn."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from scaffold.model.operator import Operator
from scaffold.model.patterns import routed
from scaffold.model.pipelines import ffn, strips
from scaffold.model.reference.fills import count_flows
from scaffold.render.emit.source import with_helpers

_ARGUMENTS = {"m": "problemShape.m()", "ranks": "rankSize", "experts": "expertNum"}


def routing_functions(op: Operator) -> list[Callable[..., Any]]:
    """The functions with which the data script draws a routing, and then gets the token tables from it."""
    pattern = op.pattern
    if not pattern.token_tables:
        return []
    functions: list[Callable[..., Any]] = [count_flows, pattern.token_tables]
    if pattern.derived_tables:
        functions += [routed.as_expert_ids if pattern.top_k else routed.as_one_table, pattern.derived_tables]
    return functions + [routed.rows_taken] * bool(pattern.counts)


def combine_functions(op: Operator) -> list[Callable[..., Any]]:
    if not op.pattern.combines:
        return []
    from scaffold.model.reference.ffn import combined

    return [*with_helpers(routed.each_expert), *with_helpers(combined)]


def experts_context(op: Operator) -> dict[str, Any]:
    pattern = op.pattern
    context: dict[str, Any] = {
        "prologue_in_rounds": bool(op.prologue) and not pattern.top_k,
        "most_experts": routed.MOST_EXPERTS,
        "most_vector_cores": strips.most_vector_cores(op),
        "workspace_parts": [],
    }
    if pattern.capacity:
        used = op.product.shape[0].variables
        context["capacity_sizes"] = [(name, member) for name, member in _ARGUMENTS.items() if name in used]
        context["dropped_slot"] = op.slot_of(next(each for each in op.outputs if each.name == routed.DROPPED_ROWS.name))
    if pattern.combines:
        context["ffn_buffers"] = ffn.buffers(op)
    if op.product_in_workspace and (pattern.combines or pattern.capacity):
        # One formula for the whole workspace would be too long to read.
        rows = context["workspace_rows"] = strips.product_rows(op).cpp
        context["workspace_parts"] = [part.cpp.replace(rows, "rows") for part in op.workspace_parts]
    return context
