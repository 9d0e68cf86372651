"""The inputs and the result for `coc-scaffold verify`: every rank gets every rank's rows in MXFP8.

As the Open Compute Project's specification has it, 32 elements of a row share a power of two, which brings the largest
of them into the format's highest binade. They are then clipped, and rounded to the nearest E4M3 with ties to even.
"""

import ml_dtypes
import numpy as np

FORMAT = ml_dtypes.float8_e4m3fn
GROUP, BIAS = 32, 127


def inputs(ranks, rng):
    """The groups differ widely in size, and some are zero."""
    rows, columns = ranks[0]["a"].shape
    groups = (rows, columns // GROUP)
    sizes = (np.exp2(rng.uniform(-30, 30, groups)) * (rng.random(groups) > 0.05) for _ in ranks)
    return [{"a": rng.standard_normal((rows, columns)) * np.repeat(size, GROUP, axis=1)} for size in sizes]


def reference(ranks):
    rows = np.concatenate([rank["a"] for rank in ranks]).astype(np.float64)
    groups, largest = rows.reshape(len(rows), -1, GROUP), float(ml_dtypes.finfo(FORMAT).max)
    exponents = np.maximum(np.floor(np.log2(np.abs(groups).max(axis=2))) - np.floor(np.log2(largest)), -BIAS)
    elements = np.clip(groups / np.exp2(exponents)[..., None], -largest, largest).astype(FORMAT)
    return [{"d": elements.view(np.uint8).reshape(rows.shape), "d_scale": exponents + BIAS}] * len(ranks)


def logical(ranks):
    """The elements and the scales as numbers."""
    return [
        {"d": rank["d"].view(FORMAT).astype(np.float32), "d_scale": np.exp2(rank["d_scale"].astype(np.int32) - BIAS)}
        for rank in ranks
    ]
