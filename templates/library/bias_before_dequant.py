"""The inputs and the result for `coc-scaffold verify`.

Each rank gets its share of the rows of (the sum of the ranks' A x B, plus the bias once) x token_scale x channel_scale.
"""

import numpy as np


def inputs(ranks, rng):
    """The host class reads one file of each of these for all ranks."""
    tokens, channels = ranks[0]["token_scale"], ranks[0]["channel_scale"]
    # As large as the product, so that a wrong one shows.
    bias = np.rint(rng.standard_normal(len(channels)) * 2 / np.abs(np.abs(tokens).mean() * channels))
    return [{"token_scale": tokens, "channel_scale": channels, "bias": bias} for _ in ranks]


def reference(ranks):
    first = ranks[0]
    total = sum(rank["a"].astype(np.float64) @ rank["b"] for rank in ranks) + first["bias"]
    scaled = total * first["token_scale"][:, None] * first["channel_scale"]
    return [{"d": share} for share in np.split(scaled, len(ranks))]


def logical(ranks):
    """Only rank 0 adds the bias."""
    return [{"dequant_bias": rank["bias"] * (number == 0)} for number, rank in enumerate(ranks)]
