"""Collectives in NumPy. Generated data scripts carry this text, so it uses nothing but NumPy and bounds.py."""

from __future__ import annotations

from typing import Any

from scaffold.model.lazy import np
from scaffold.model.maths.bounds import Bounded, stored


def exchanged(reference: Any, sent: list[Bounded]) -> list[Bounded]:
    """What each rank gets. `reference` is the pattern's. It sums in float32 and in rank order, as a kernel does."""

    def routed(end: str) -> list[np.ndarray]:
        return [result["d"] for result in reference([{"a": getattr(each, end)} for each in sent])]

    if all(each.low is each.high for each in sent):
        return [Bounded(value) for value in routed("value")]
    return list(map(Bounded, routed("value"), routed("low"), routed("high")))


def exchanged_scales(reference: Any, sent: list[Bounded]) -> list[Bounded]:
    """The same for a value of each row, as a column. It goes wherever any part of its row goes."""
    spread = [each.each(lambda values: np.tile(values.reshape(-1, 1), len(sent))) for each in sent]
    return [each.each(lambda values: values[:, :1]) for each in exchanged(reference, spread)]


def mx_quantised(x: Bounded) -> tuple[Bounded, Bounded]:
    """The E4M3 elements and their scales. A power of two brings the largest of each 32 to between 256 and 512."""

    def scale_of(sizes: np.ndarray) -> np.ndarray:
        largest = np.maximum(sizes.max(axis=-1, keepdims=True), np.float32(2.0**-119))
        return np.asarray(np.ldexp(np.float32(1), np.frexp(largest)[1] - 9))

    groups = x.each(lambda values: values.reshape(len(values), -1, 32))
    least = np.maximum(0, np.maximum(groups.low, -groups.high))
    scales = Bounded(np.abs(groups.value), least, np.maximum(groups.high, -groups.low)).each(scale_of)
    elements = stored(groups * Bounded(1 / scales.value, 1 / scales.high, 1 / scales.low), "fp8_e4m3")
    return elements.each(lambda values: values.reshape(x.value.shape)), scales.each(lambda values: values[..., 0])
