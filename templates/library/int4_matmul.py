"""The inputs and the result for `coc-scaffold verify`: d = every rank's A x B, scaled for each column and each row.

A and B are int4, two to a byte with the first in the lower half. B is in the NZ format: strips of 64 columns, one after
the other. A column's scale has 64 bits, with the float32 in the lower half.
"""

import numpy as np

SCALE_BITS = -1 << 13  # Fixpipe reads the sign, the exponent and ten bits of the mantissa.


def inputs(ranks, rng):
    """The host class reads one file of each kind of scale for all ranks."""
    first = ranks[0]
    scale = rng.uniform(0.5, 1.5, len(first["packed_scale"])) / first["b"].shape[1] ** 0.5
    bits = scale.astype(np.float32).view(np.int32) & SCALE_BITS
    shared = {
        "packed_scale": np.stack([bits, np.zeros_like(bits)], axis=1),
        "per_token": rng.uniform(0.5, 1.5, len(first["per_token"])) / 21,  # The spread of a product of two int4.
    }
    return [{**shared, **{name: rng.integers(256, size=rank[name].shape) for name in "ab"}} for rank in ranks]


def reference(ranks):
    gathered = np.concatenate([_unpacked(rank["a"]) for rank in ranks])
    scales = ranks[0]["per_token"][:, None] * ranks[0]["packed_scale"][:, 0].view(np.float32)
    return [{"d": gathered @ np.hstack(_unpacked(rank["b"])) * scales} for rank in ranks]


def logical(ranks):
    """The kernel has every rank's scales for rows, where a spec has each rank's own."""
    shares, channels = np.split(ranks[0]["per_token"], len(ranks)), ranks[0]["packed_scale"][:, 0].view(np.float32)
    return [
        {
            "a": _unpacked(rank["a"].astype(int)),
            "b": np.hstack(_unpacked(rank["b"].astype(int))),
            "token_scale": share,
            "channel_scale": channels,
        }
        for rank, share in zip(ranks, shares, strict=True)
    ]


def _unpacked(packed):
    halves = np.stack([packed % 16, packed // 16], axis=-1)
    return ((halves + 8) % 16 - 8).reshape(*packed.shape[:-1], -1)
