"""The inputs and the result for `coc-scaffold verify`: each token goes to the experts that `expert_ids` names.

An expert multiplies its tokens by its B. With `packed_scale`, each token is first quantised to int8, and the product is
scaled back. Without `b2`, a rank's d has its experts' rows: by expert, then by the token's rank, then by token. With
`b2`, those rows are multiplied by it too, and a token's d is their sum, weighted by `probs`.
"""

import numpy as np

SWIGLU = False
SCALE_BITS = -1 << 13  # Fixpipe reads the sign, the exponent and ten bits of the mantissa.


def inputs(ranks, rng):
    return [_inputs_of(rank, rng) for rank in ranks]


def _inputs_of(rank, rng):
    """A token's experts differ. The pattern's table of tokens, which the kernel does not take, gives their odds."""
    tokens, top_k = rank["expert_ids"].shape
    odds = np.log(rank["local_tokens"] + 1e-9) + rng.gumbel(size=(tokens, len(rank["local_tokens"])))
    chosen = {"expert_ids": np.argsort(-odds, axis=1)[:, :top_k]}
    if "packed_scale" in rank:
        experts, depth, columns = rank["b"].shape
        scale = rng.uniform(0.5, 1.5, (experts, columns)) / (74 * depth**0.5)  # 74 is the spread of a random int8.
        bits = scale.astype(np.float32).view(np.int32) & SCALE_BITS
        chosen["b"] = rng.integers(-128, 128, rank["b"].shape)
        chosen["packed_scale"] = np.stack([bits, np.zeros_like(bits)], axis=-1)
    if "b2" in rank:
        chosen["b2"] = rank["b2"] / rank["b2"].shape[1] ** 0.5
        chosen["probs"] = rng.dirichlet(np.ones(top_k), tokens)
    return chosen


def reference(ranks):
    a, ids = (np.concatenate([rank[name] for rank in ranks]) for name in ("a", "expert_ids"))
    owned = len(ranks[0]["b"])
    places = [np.nonzero(ids == expert) for expert in range(owned * len(ranks))]
    rows = [_expert(a[tokens], ranks[expert // owned], expert % owned) for expert, (tokens, _) in enumerate(places)]
    if "b2" not in ranks[0]:
        return [{"d": np.concatenate(rows[first : first + owned])} for first in range(0, len(rows), owned)]
    probs, combined = np.concatenate([rank["probs"] for rank in ranks]), np.zeros(a.shape)
    for (tokens, slots), results in zip(places, rows, strict=True):
        np.add.at(combined, tokens, probs[tokens, slots, None] * results)
    return [{"d": share} for share in np.split(combined, len(ranks))]


def logical(ranks):
    if "b2" in ranks[0]:
        return [{"w1": rank["b"], "w2": rank["b2"]} for rank in ranks]
    if "packed_scale" in ranks[0]:
        return [{"channel_scale": rank["packed_scale"][..., 0].view(np.float32)} for rank in ranks]
    return ranks


def _expert(tokens, owner, index):
    if "packed_scale" in owner:
        step = np.abs(tokens).max(axis=1, keepdims=True) / 127
        steps = (tokens / step).astype(np.float64)
        rounded = np.trunc(steps + np.copysign(0.5, steps))  # The kernel rounds a tie away from zero.
        x = rounded @ owner["b"][index] * owner["packed_scale"][index, :, 0].view(np.float32) * step
    else:
        x = tokens @ owner["b"][index]
    if SWIGLU:
        gate, up = np.split(x, 2, axis=1)
        x = gate / (1 + np.exp(-gate)) * up
    return x @ owner["b2"][index] if "b2" in owner else x
