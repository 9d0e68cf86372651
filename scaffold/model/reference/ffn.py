"""What moe_ffn does after its first product, in NumPy. Generated data scripts carry the text of these functions."""

from __future__ import annotations

from typing import Any

from scaffold.model.lazy import np
from scaffold.model.maths.bounds import Bounded, joined, products, stored
from scaffold.model.maths.functions import absolute, first_half, maximum, row_max, second_half, silu
from scaffold.model.patterns.routed import each_expert, sorted_slots


def expert_results(first: list[Bounded], ranks: list[Any], dtype: str, quantised: bool) -> list[Bounded]:
    """Each rank's rows after SwiGLU and w2. With an int8 w2, each row is quantised between the two."""
    factors = []
    for number, rank in enumerate(ranks):
        hidden = silu(first_half(first[number])) * second_half(first[number])
        if quantised:
            scale = row_max(absolute(hidden)) / 127
            lhs, rhs = stored(hidden / maximum(scale, 1e-37), "int8") * scale, rank["w2"] * rank["w2_scale"][:, None]
        else:
            lhs, rhs = stored(hidden, dtype), rank["w2"]
        factors.append({**rank, "lhs": lhs, "rhs": rhs})
    return [rows for rows, _ in products(each_expert, factors, dtype, sums=False)]


def combined(first: list[Any], ranks: list[Any], dtype: str, quantised: bool) -> list[tuple[Bounded, Any]]:
    """From each rank's first product to its tokens' weighted sums, which are taken in the order of the slots."""
    results = expert_results([x for x, _ in first], ranks, dtype, quantised)
    rows = joined([*results, Bounded(np.zeros((1, ranks[0]["w2"].shape[2])))])
    ids, probs = (np.stack([rank[name] for rank in ranks]) for name in ("expert_ids", "probs"))
    asked = np.cumsum([rank["global_tokens"].sum() for rank in ranks])
    by_owner = np.split(sorted_slots(ids, len(ranks[0]["local_tokens"])), asked)
    taken = np.concatenate([by_owner[owner][: len(result.value)] for owner, result in enumerate(results)])
    # A slot that is padded or dropped gets the row of zeros at the end, and no weight.
    row_of_slot = np.full(ids.shape, -1)
    row_of_slot.flat[taken] = np.arange(len(taken))
    weights = np.where(row_of_slot < 0, 0, probs)
    sums = []
    for home in range(len(ranks)):
        total = Bounded(0.0)
        for slot, chosen in enumerate(row_of_slot[home].T):
            total = (
                total + Bounded(rows.value[chosen], rows.low[chosen], rows.high[chosen]) * weights[home, :, [slot]].T
            )
        sums.append((stored(total, dtype), None))
    return sums
