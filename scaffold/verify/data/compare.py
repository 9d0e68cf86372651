"""Compares one output with its reference, and says where they differ."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scaffold.model.maths.bounds import Bounded
from scaffold.verify.results import Fault

_SPANS_SHOWN = 4


def compare_with_range(name: str, rank: int | None, got: NDArray[Any], want: Bounded) -> Fault | None:
    """An element whose range is NaN is not judged. Anywhere else, NaN never passes."""
    arrays = (got, want.value, want.low, want.high)
    if not arrays[0].size:
        return None
    # A vector counts as one column, and further axes as more rows.
    got, value, low, high = (each.reshape(-1, each.shape[-1] if each.ndim > 1 else 1) for each in arrays)
    got = got.astype(value.dtype)
    with np.errstate(invalid="ignore"):
        wrong = ~((low <= got) & (got <= high)) & ~np.isnan(low)
    if not wrong.any():
        return None

    first = np.unravel_index(int(wrong.argmax()), wrong.shape)
    place = ", ".join(map(str, np.unravel_index(int(wrong.argmax()), arrays[0].shape)))
    columns = f" and columns {_spans(wrong, axis=1)}" if arrays[0].ndim > 1 else ""
    room = abs(float((high if got[first] > value[first] else low)[first]) - float(value[first]))
    limit = f"within {room:.3g}" if room else "exactly" if low[first] == high[first] else "or just to its other side"
    count = f"{np.count_nonzero(wrong):,} of {wrong.size:,}"
    lines = [
        f"{name}: {count} values are wrong, in rows {_spans(wrong, axis=0)}{columns}.",
        f"The first, [{place}], is {float(got[first]):.6g} and should be {float(value[first]):.6g} {limit}.",
    ]
    if not_finite := int(np.count_nonzero(~np.isfinite(got[wrong]))):
        lines.append(f"{not_finite:,} are NaN or infinite. Memory that nothing has written reads as NaN here.")
    return Fault("mismatch", "\n".join(lines), rank)


def _spans(wrong: NDArray[Any], axis: int) -> str:
    """The rows or columns with a wrong value, as inclusive ranges: "0-127, 256"."""
    edges = np.flatnonzero(np.diff(wrong.any(axis=1 - axis), prepend=False, append=False))
    spans = list(zip(edges[::2], edges[1::2] - 1, strict=True))
    text = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in spans[:_SPANS_SHOWN])
    return text if len(spans) <= _SPANS_SHOWN else f"{text}, ... up to {spans[-1][1]}"
