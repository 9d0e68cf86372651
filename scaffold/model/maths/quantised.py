"""Quantised products in NumPy. Generated data scripts carry this text, so it uses nothing but NumPy and bounds.py."""

from __future__ import annotations

from typing import Any

from scaffold.model.lazy import np
from scaffold.model.maths.bounds import Bounded


def dequantised(a: Bounded, b: np.ndarray, scales: list[Any], token_scale: Any = None, bias: Any = None) -> Any:
    """The two real matrices whose product is (a x b + bias) x the scales. `scales` are those along B's columns."""
    if bias is not None:
        # The bias is one more row of B, under a constant column of A. With 64, both are as large as their neighbours.
        a = a.each(lambda values: np.pad(values, ((0, 0), (0, 1)), constant_values=64))
        b = np.concatenate([b, bias[..., None, :].astype(np.float32) / 64], axis=-2)
    if token_scale is not None:
        a = a * Bounded.of(token_scale).each(lambda values: values[: len(a.value)].reshape(-1, 1))
    for scale in scales:
        b = b * scale[..., None, :]
    return {"lhs": a, "rhs": b}
