"""The tensors that route an operator's tokens in a test, in the form that its pattern takes."""

from __future__ import annotations

import numpy as np

from scaffold.model.lazy import Arrays
from scaffold.model.patterns.base import Pattern
from scaffold.model.patterns.experts import Routing, even_flows, route
from scaffold.model.patterns.routed import as_expert_ids, as_one_table
from scaffold.model.sizes import Workload

_INT32 = np.iinfo(np.int32)


def routings_of(pattern: Pattern) -> list[Routing]:
    """The routings that a pattern with experts can be tested with."""
    needs = {
        Routing.REPEATED_IDS: pattern.top_k,
        Routing.BAD_IDS: pattern.top_k,
        Routing.AT_CAPACITY: pattern.capacity,
        Routing.PAST_CAPACITY: pattern.capacity,
    }
    return [each for each in Routing if needs.get(each, True)]


def can_pass_capacity(pattern: Pattern, w: Workload) -> bool:
    """Whether the ranks have more rows between them than one may take."""
    return pattern.product.dims(w)[0] < w.ranks * _as_slots(pattern, w).m


def draw_routing(
    pattern: Pattern, rng: np.random.Generator, w: Workload, routing: Routing, exact: bool
) -> list[Arrays]:
    if not pattern.token_tables:
        return [{} for _ in range(w.ranks)]
    slots = _as_slots(pattern, w)
    if routing in (Routing.AT_CAPACITY, Routing.PAST_CAPACITY):
        flows = _filling_one_rank(rng, slots, pattern.product.dims(w)[0] + (routing is Routing.PAST_CAPACITY))
    else:
        flows = route(rng, slots, routing, exact=exact, owner_sends=pattern.pipeline.computes_first)
    tables = pattern.token_tables(flows)
    if not pattern.top_k:
        return as_one_table(tables) if pattern.has_one_table else tables
    ranks = as_expert_ids(tables, rng, w.m, pattern.top_k)
    for ids in (rank["expert_ids"] for rank in ranks):
        if routing is Routing.REPEATED_IDS:
            ids[:] = ids[:, :1]
        elif routing is Routing.BAD_IDS:
            bad = rng.random(ids.shape) < 0.3
            ids[bad] = rng.choice(
                [-1, -2, w.experts, w.experts + 1, 1 << 16, 1 << 30, _INT32.min, _INT32.max], bad.sum()
            )
    return ranks


def even_routing(pattern: Pattern, w: Workload) -> list[Arrays]:
    """For runs without arithmetic. A token's experts are on as many ranks as they can be."""
    if not pattern.token_tables:
        return [{}]
    if pattern.top_k:
        turns = np.arange(w.ranks * w.m * pattern.top_k).reshape(w.ranks, w.m, -1) % w.experts
        return [{"expert_ids": ids} for ids in turns % w.ranks * (w.experts // w.ranks) + turns // w.ranks]
    tables = pattern.token_tables(even_flows(w))
    return as_one_table(tables) if pattern.has_one_table else tables


def _as_slots(pattern: Pattern, w: Workload) -> Workload:
    """The workload, with M replaced by the number of rows that a rank may send."""
    return w._replace(m=w.m * (pattern.top_k or 1))


def _filling_one_rank(rng: np.random.Generator, w: Workload, rows: int) -> np.ndarray:
    """One rank is sent so many rows, if there are as many. The next gets a few of those that are left."""
    owned, full = w.experts // w.ranks, rng.integers(w.ranks)
    rows = min(rows, w.ranks * w.m)
    flows = np.zeros((w.ranks, w.ranks, owned), np.int64)
    for sender in range(w.ranks):
        share = rows // w.ranks + (sender < rows % w.ranks)
        flows[sender, (full + 1) % w.ranks, -1] = (w.m - share) // 3
        flows[sender, full] = rng.multinomial(share, np.full(owned, 1 / owned))
    return flows
