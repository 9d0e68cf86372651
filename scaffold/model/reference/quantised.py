"""Quantised products in NumPy. Generated data scripts carry this text, so it uses nothing but NumPy and bounds.py."""

from __future__ import annotations

from typing import Any

from scaffold.model.lazy import np
from scaffold.model.maths.bounds import Bounded, products, stored
from scaffold.model.maths.functions import absolute, maximum, row_max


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


def quantised_together(ranks: list[dict[str, Bounded]]) -> list[dict[str, Bounded]]:
    """`quant` on rows of which each rank's x is a part. It adds the rows' scale, and leaves x to be rounded."""
    scale = row_max(absolute(ranks[0]["x"])) / 127
    for rank in ranks[1:]:
        scale = maximum(scale, row_max(absolute(rank["x"])) / 127)
    return [{**rank, "x": rank["x"] / maximum(scale, 1e-37), "token_scale": scale} for rank in ranks]


def antiquantised(b: np.ndarray, dtype: str, group_size: int, scale: np.ndarray, offset: Any = None) -> np.ndarray:
    """B as the cube cores get it. With a `group_size` of 0, each column has one scale."""

    def spread(values: np.ndarray) -> np.ndarray:
        return values[..., np.arange(b.shape[-2]) // group_size, :] if group_size else values[..., None, :]

    shifted = b if offset is None else b + spread(offset)
    return stored(Bounded(shifted * spread(scale)), dtype).value


def summed_as_int8(reference: Any, ranks: list[Any], dtype: str, scatters: bool, exact: bool = False) -> list[Any]:
    """As `products`, for a sum whose terms travel as int8. A range has two steps only where a value may be a tie.

    With `scatters`, each rank gets its share of the rows, and the sum is not quantised again.
    """
    total, step = Bounded(0.0), ranks[0]["comm_quant_scale_1"]
    for rank in ranks:
        term = products(reference, [rank], dtype, False, exact)[0][0]
        total = total + stored(term / step, "int8")
    if scatters:
        total = total * step
        shares = np.split(np.arange(len(total.value)), len(ranks))
        return [(Bounded(total.value[rows], total.low[rows], total.high[rows]), None) for rows in shares]
    last_step = ranks[0]["comm_quant_scale_2"]
    return [(stored(total * (Bounded(step) / last_step), "int8") * last_step, None)] * len(ranks)
