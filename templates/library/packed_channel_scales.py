"""The inputs and the result for `coc-scaffold verify`: d = (every rank's A x B + bias) x the scale of each column.

The bias counts only if the spec has one. The kernel takes no token_scale, which is therefore 1. It takes channel_scale
as packed_scale: 64 bits for each column, with the float32 in the lower half.
"""

import numpy as np

SCALE_BITS = -1 << 13  # Fixpipe reads the sign, the exponent and ten bits of the mantissa.


def inputs(ranks, rng):
    """The host class reads one file of scales for all ranks, and one of biases."""
    first = ranks[0]
    bits = (first["channel_scale"] * np.abs(first["token_scale"]).mean()).view(np.int32) & SCALE_BITS
    scale = bits.view(np.float32)
    shared = {
        "token_scale": np.ones_like(first["token_scale"]),
        "channel_scale": scale,
        "packed_scale": np.stack([bits, np.zeros_like(bits)], axis=1),
    }
    if "bias" in first:  # As large as the product, so that a wrong one shows.
        shared["bias"] = np.rint(rng.standard_normal(len(scale)) * 2 / np.abs(scale))
    return [shared for _ in ranks]


def reference(ranks):
    gathered = np.concatenate([rank["a"] for rank in ranks]).astype(np.float64)
    return [{"d": (gathered @ rank["b"] + rank.get("bias", 0)) * rank["channel_scale"]} for rank in ranks]


def logical(ranks):
    return [{"dequant_bias": rank["bias"]} if "bias" in rank else {} for rank in ranks]
