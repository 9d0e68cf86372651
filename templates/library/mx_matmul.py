"""The inputs and the result for `coc-scaffold verify`: the pattern's product, with A and B in an MX format.

An element's value is its 8- or 4-bit float times a scale, which 32 elements along K share. A scale is the byte e of
2 ** (e - 127). Two 4-bit floats share a byte, with the first in the lower half. Scales come in pairs along K: those of
a row-major B are [K / 64, N, 2], and the others have a row for each row of A or column of B.
"""

import ml_dtypes
import numpy as np

from scaffold.model.patterns import PATTERNS

PATTERN = "allgather_matmul"
FORMAT = "float8_e4m3fn"
B_IS_COLUMN_MAJOR = False
SHARES_COLUMNS = False  # Whether an all-to-all exchanges rows for columns.

GROUP, BIAS = 32, 127


def inputs(ranks, rng):
    """Each code of a finite number may occur. The scales keep the product near 1."""
    values = _values()
    codes = np.flatnonzero(np.isfinite(values))
    depth = GROUP * ranks[0]["a_scale"].shape[-1]
    exponent = BIAS - round(np.log2(values[codes].std() * depth**0.25))

    def elements(shape):
        return rng.integers(256, size=shape) if len(values) == 16 else rng.choice(codes, shape)

    return [
        {name: elements(rank[name].shape) for name in ("a", "b")}
        | {name: exponent + rng.integers(-2, 2, rank[name].shape) for name in ("a_scale", "b_scale")}
        for rank in ranks
    ]


def reference(ranks):
    ranks = [{**rank, "lhs": _scaled(_elements(rank["a"]), rank["a_scale"]), "rhs": _b_of(rank)} for rank in ranks]
    if not SHARES_COLUMNS:
        return [{"d": result["d"]} for result in PATTERNS[PATTERN].reference(ranks)]
    if PATTERN == "matmul_alltoall":
        shares = zip(*(np.hsplit(rank["lhs"] @ rank["rhs"], len(ranks)) for rank in ranks), strict=True)
        return [{"d": np.vstack(share)} for share in shares]
    shares = zip(*(np.vsplit(rank["lhs"], len(ranks)) for rank in ranks), strict=True)
    return [{"d": np.hstack(share) @ rank["rhs"]} for share, rank in zip(shares, ranks, strict=True)]


def logical(ranks):
    return [
        {
            "a": _elements(rank["a"]),
            "a_scale": np.exp2(rank["a_scale"].astype(np.float32) - BIAS),
            "b": _columns_of(rank)[0].swapaxes(-1, -2),
            "b_scale": np.exp2(_columns_of(rank)[1].astype(np.float32) - BIAS).swapaxes(-1, -2),
        }
        for rank in ranks
    ]


def _values():
    """The value of each code."""
    codes = np.arange(16 if FORMAT.startswith("float4") else 256, dtype=np.uint8)
    return codes.view(getattr(ml_dtypes, FORMAT)).astype(np.float32)


def _elements(stored):
    values, codes = _values(), stored.astype(np.uint8)
    if len(values) == 16:
        codes = np.stack([codes % 16, codes // 16], axis=-1).reshape(*codes.shape[:-1], -1)
    return values[codes]


def _scaled(elements, scales):
    """Both have K as their last axis."""
    return elements * np.repeat(np.exp2(scales - BIAS), GROUP, axis=-1)[..., : elements.shape[-1]]


def _b_of(rank):
    return _scaled(*_columns_of(rank)).swapaxes(-1, -2)


def _columns_of(rank):
    """B's elements and their scales, with K as the last axis."""
    columns, scales = _elements(rank["b"]), rank["b_scale"]
    if not B_IS_COLUMN_MAJOR:
        columns = columns.swapaxes(-1, -2)
        scales = scales.swapaxes(-2, -3).reshape(*columns.shape[:-1], -1)
    return columns, scales
