# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""NumPy values that carry the range in which a correct kernel's result must lie. Needs only NumPy.

A kernel computes in float32. Its +, - and * round as NumPy's do, and rounding keeps order, so the same operation on the
ends of the operands' ranges gives the ends of the result's. Other functions widen the range by their stated error.
A range of NaN means that nothing is known, as after a division by a value that may be zero.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce, wraps
from itertools import product
from typing import Any

import numpy as np

ULP = 2.0**-23
"""Of float32, relative to the value."""


class Bounded:
    def __init__(self, value: Any, low: Any = None, high: Any = None) -> None:
        self.value = np.asarray(value, np.float32)
        self.low = self.value if low is None else np.asarray(low, np.float32)
        self.high = self.value if high is None else np.asarray(high, np.float32)

    @classmethod
    def of(cls, value: Any) -> Bounded:
        return value if isinstance(value, Bounded) else cls(value)

    @property
    def ends(self) -> tuple[np.ndarray, ...]:
        return (self.low,) if self.low is self.high else (self.low, self.high)

    def each(self, function: Callable[[np.ndarray], np.ndarray]) -> Bounded:
        """For a function that never decreases, or that only moves elements."""
        if self.low is self.high:
            return Bounded(function(self.value))
        return Bounded(function(self.value), function(self.low), function(self.high))

    def widened(self, by: Any) -> Bounded:
        return Bounded(self.value, self.low - by, self.high + by)

    def unknown_where(self, mask: np.ndarray) -> Bounded:
        if not mask.any():
            return self
        return Bounded(self.value, np.where(mask, np.nan, self.low), np.where(mask, np.nan, self.high))

    def __add__(self, other: Any) -> Bounded:
        return _at_corners(np.add, (self, other))

    def __sub__(self, other: Any) -> Bounded:
        return _at_corners(np.subtract, (self, other))

    def __rsub__(self, other: Any) -> Bounded:
        return _at_corners(np.subtract, (other, self))

    def __mul__(self, other: Any) -> Bounded:
        return (
            _at_corners(np.square, (self,), turns=(0.0,)) if other is self else _at_corners(np.multiply, (self, other))
        )

    def __truediv__(self, other: Any) -> Bounded:
        if isinstance(other, int | float) and abs(np.frexp(other)[0]) == 0.5:
            return self * (1 / other)  # A power of two divides exactly.
        divisor = Bounded.of(other)
        quotient = _at_corners(np.divide, (self, divisor), relative=2 * ULP)
        return quotient.unknown_where((divisor.low <= 0) & (divisor.high >= 0))

    def __rtruediv__(self, other: Any) -> Bounded:
        return Bounded.of(other) / self

    def __neg__(self) -> Bounded:
        return self * -1.0

    __radd__, __rmul__ = __add__, __mul__


def _at_corners(
    function: Callable[..., np.ndarray],
    arguments: Sequence[Any],
    relative: float = 0.0,
    absolute: float = 0.0,
    turns: Sequence[float] = (),
) -> Bounded:
    operands = [Bounded.of(each) for each in arguments]
    result = Bounded(function(*(each.value for each in operands)))
    if any(each.low is not each.high for each in operands):
        corners = [function(*ends) for ends in product(*(each.ends for each in operands))]
        corners += [function(np.clip(np.float32(turn), operands[0].low, operands[0].high)) for turn in turns]
        result = Bounded(result.value, reduce(np.minimum, corners), reduce(np.maximum, corners))
    if relative or absolute:
        is_zero = (operands[0].low == 0) & (operands[0].high == 0)  # Where a function gives 0 for 0, a core does too.
        floor = np.float32(absolute) * ~is_zero if absolute else 0
        result = result.widened(relative * np.maximum(np.abs(result.low), np.abs(result.high)) + floor)
    return result.unknown_where(~np.isfinite(result.high - result.low))


def elementwise(
    relative: float = 0.0, absolute: float = 0.0, turns: Sequence[float] = ()
) -> Callable[[Callable[..., np.ndarray]], Callable[..., Bounded]]:
    """Lets a NumPy function take ranges. It states the kernel's error, and the points at which the function turns."""

    def decorate(function: Callable[..., np.ndarray]) -> Callable[..., Bounded]:
        return wraps(function)(lambda *arguments: _at_corners(function, arguments, relative, absolute, turns))

    return decorate


def rounded(values: np.ndarray, dtype: str) -> np.ndarray:
    """As a store to that type leaves them: rounded to the nearest, ties to even. Whole numbers saturate."""
    if dtype == "bf16":  # NumPy has none: keep the upper half of a float32.
        bits = np.asarray(values, np.float32).view(np.uint32)
        return np.where(np.isnan(values), values, ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view(np.float32))
    if dtype.startswith("int"):
        return np.asarray(np.clip(np.rint(values), np.iinfo(dtype).min, np.iinfo(dtype).max))
    return np.asarray(values.astype(dtype.replace("fp", "float")), np.float32)


def stored(x: Bounded, dtype: str) -> Bounded:
    return x.each(lambda values: rounded(values, dtype))


def products(
    reference: Callable[[list[Any]], list[Any]],
    ranks: list[Any],
    dtype: str,
    sums: bool,
    exact: bool = False,
    ordered: bool = False,
) -> list[tuple[Bounded, Any]]:
    """Each rank's product as its epilogue gets it, in `dtype`, and with experts each row's expert.

    `reference` is the pattern's, and each rank's `lhs` is Bounded. `sums` says that the pattern adds up the ranks'
    products, and `ordered` that it does so in float32 and in rank order. With `exact`, the inputs are small whole
    numbers, whose sums nothing rounds.
    """

    def routed(group: list[Any], lhs: Callable[[Bounded], Any], rhs: Callable[[Any], Any]) -> list[Any]:
        return reference([{**rank, "lhs": lhs(rank["lhs"]), "rhs": rhs(rank["rhs"])} for rank in group])

    def multiplied(group: list[Any]) -> list[tuple[Bounded, Any]]:
        results = routed(group, lambda a: a.value, lambda b: b)
        values = [Bounded(result["d"]) for result in results]
        if not exact:
            # Summing in float32, in any order, stays far inside this share of |row of A| x |column of B|.
            norms = routed(
                group,
                lambda a: 8 * ULP * np.linalg.norm(a.value, axis=1, keepdims=True),
                lambda b: np.linalg.norm(b, axis=-2, keepdims=True),
            )
            values = [x.widened(norm["d"]) for x, norm in zip(values, norms, strict=True)]
        if any(rank["lhs"].low is not rank["lhs"].high for rank in group):
            moved = routed(group, lambda a: np.maximum(a.high - a.value, a.value - a.low), np.abs)
            values = [x.widened(each["d"]) for x, each in zip(values, moved, strict=True)]
        return [(stored(x, dtype), result.get("expert")) for x, result in zip(values, results, strict=True)]

    if not sums or (exact and all(rank["lhs"].low is rank["lhs"].high for rank in ranks)):
        return multiplied(ranks)
    total = size = Bounded(0.0)
    for rank in ranks:
        part = multiplied([rank])[0][0]
        total, size = total + part, Bounded(size.value + np.abs(part.value))
    # Each partial sum before the last may be rounded too, and none is larger than the terms of one sign together.
    roundoff = 0.0 if ordered else {"fp16": 2.0**-11, "bf16": 2.0**-8}[dtype]
    largest = 0.55 * (size.value + np.abs(total.value)) + np.float32(2.0**-14 * (dtype == "fp16")) * (size.value > 0)
    total = stored(total.widened(max(len(ranks) - 2, 0) * roundoff * largest), dtype)
    numbered = [{**rank, "lhs": np.arange(len(total.value))[:, None], "rhs": np.eye(1, dtype=int)} for rank in ranks]
    shares = (result["d"][:, 0] // len(ranks) for result in reference(numbered))
    return [(Bounded(total.value[rows], total.low[rows], total.high[rows]), None) for rows in shares]
