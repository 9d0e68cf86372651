"""Compares one output with its reference, and says where they differ."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scaffold.verify.results import Fault

_SPANS_SHOWN = 4
_ROWS_AT_ONCE = 1024


def compare(
    name: str, rank: int | None, got: NDArray[Any], want: NDArray[Any], allowed: float | NDArray[Any] = 0.0
) -> Fault | None:
    """Both are matrices of one shape. `allowed` bounds |got - want|, in all or per element; NaN never passes."""
    bound = np.broadcast_to(allowed, want.shape)
    wrong = np.empty(want.shape, dtype=bool)
    with np.errstate(invalid="ignore"):
        for start in range(0, len(want), _ROWS_AT_ONCE):  # A large output would take gigabytes as float64.
            rows = slice(start, start + _ROWS_AT_ONCE)
            wrong[rows] = ~(np.abs(got[rows].astype(np.float64) - want[rows].astype(np.float64)) <= bound[rows])
        if not wrong.any():
            return None
        not_finite = int(np.count_nonzero(~np.isfinite(got[wrong].astype(np.float32))))

    row, column = np.unravel_index(int(wrong.argmax()), wrong.shape)
    limit = f"within {float(bound[row, column]):.3g}" if bound[row, column] else "exactly"
    lines = [
        f"{name}: {np.count_nonzero(wrong):,} of {wrong.size:,} values are wrong, "
        f"in rows {_spans(wrong, axis=0)} and columns {_spans(wrong, axis=1)}.",
        f"The first, [{row}, {column}], is {float(got[row, column]):.6g} "
        f"and should be {float(want[row, column]):.6g} {limit}.",
    ]
    if not_finite:
        lines.append(f"{not_finite:,} are NaN or infinite. Memory that nothing has written reads as NaN here.")
    return Fault("mismatch", "\n".join(lines), rank)


def _spans(wrong: NDArray[Any], axis: int) -> str:
    """The rows or columns with a wrong value, as inclusive ranges: "0-127, 256"."""
    edges = np.flatnonzero(np.diff(wrong.any(axis=1 - axis), prepend=False, append=False))
    spans = list(zip(edges[::2], edges[1::2] - 1, strict=True))
    text = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in spans[:_SPANS_SHOWN])
    return text if len(spans) <= _SPANS_SHOWN else f"{text}, ... up to {spans[-1][1]}"
