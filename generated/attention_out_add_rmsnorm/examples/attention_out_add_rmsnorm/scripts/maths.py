# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""The spec's maths in NumPy, for gen_data.py. Each value carries the range in which the kernel's must lie."""

from __future__ import annotations

import numpy as np
from bounds import ULP, Bounded, elementwise, products, stored


def row_sum(x: Bounded) -> Bounded:
    total = x.each(lambda values: values.sum(axis=-1, keepdims=True, dtype=np.float64))
    size = np.maximum(np.abs(x.low), np.abs(x.high)).sum(axis=-1, keepdims=True)
    additions = x.value.shape[-1] / 64 + 8  # A core adds in 64 lanes, and then adds the lanes.
    return total.widened(additions * ULP / 2 * size)


def row_mean(x: Bounded) -> Bounded:
    return row_sum(x) / Bounded(x.value.shape[-1])


@elementwise(relative=4 * ULP)
def rsqrt(x: np.ndarray) -> np.ndarray:
    return np.asarray(1 / np.sqrt(x))


def epilogue(x: Bounded, tensors: dict, scalars: dict) -> dict:
    rows = len(x.value)
    given = {name: Bounded(value) for name, value in scalars.items()}
    given["residual"] = Bounded(tensors["residual"][:rows])
    given["gamma"] = Bounded(tensors["gamma"])
    h = x + given["residual"]
    x = h * rsqrt(row_mean(h * h) + given["eps"]) * given["gamma"]
    return {"x": x, "h": h}


def expected(inputs: list[dict], types: dict, scalars: dict, reference, exact: bool) -> list[dict]:
    """Each rank's outputs by name. `types` has each tensor's type and the product's, and `reference` is the pattern."""
    outputs, prepared, factors = [{} for _ in inputs], [], []
    for tensors in inputs:
        prepared.append(Bounded(tensors["a"]))
        factors.append({**tensors, "lhs": prepared[-1], "rhs": tensors["b"]})

    multiplied = products(reference, factors, types["<product>"], sums=True, exact=exact)
    for rank, (x, _) in enumerate(multiplied):
        output = outputs[rank]
        results = epilogue(x, inputs[rank], scalars)
        output["h"] = stored(results["h"], types["h"])
        output["d"] = stored(results["x"], types["d"])
    return outputs
