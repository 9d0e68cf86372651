# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""Writes one case's seeded inputs and expected outputs, or compares the ranks' outputs with those. Needs only NumPy."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import maths
import numpy as np

Arrays = dict  # One rank's tensors, by name.

# CocDataType numbers, and the types of A and B and of the result.
DTYPES = {27: ("bf16", "bf16")}
# The t in |error| <= t * max(1, |expected|), for each result type: on one rank, and what each further rank adds.
TOLERANCES = {
    "bf16": (0.03516, 0.003906),
}
SCALARS = {
    "eps": 1e-06,
}


def fill_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:
        return rng.choice(np.array([-2, -1, 1, 2], np.float32), shape)
    return rng.standard_normal(shape, np.float32)


def fill_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:  # About 64 terms of a sum are not zero, which keeps it far below 256, where bf16 starts to round.
        return np.where(rng.random(shape, np.float32) < 64 / depth, rng.choice(np.array([-1, 1], np.float32), shape), 0)
    return np.asarray(rng.standard_normal(shape, np.float32) / depth**0.5)


def reference(ranks: list[Arrays]) -> list[Arrays]:
    total = np.asarray(sum(rank["lhs"] @ rank["rhs"] for rank in ranks))
    return [{"d": total} for _ in ranks]


def encode(values: np.ndarray, dtype: str) -> np.ndarray:
    if dtype == "bf16":  # NumPy has none: keep the upper half of a float32, rounding to the nearest even.
        bits = values.astype(np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)
    return values.astype(dtype.replace("fp", "float"))


def decode(stored: np.ndarray, dtype: str) -> np.ndarray:
    if dtype == "bf16":
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored if dtype == "int32" else stored.astype(np.float32)


def store(path: Path, values: np.ndarray, dtype: str, transposed: int = 0) -> np.ndarray:
    """Writes a tensor's file, and returns the values as they are after rounding to its type."""
    stored = encode(values, dtype)
    np.ascontiguousarray(stored.swapaxes(-1, -2) if transposed else stored).tofile(path)
    return decode(stored, dtype)


def store_golden(path: Path, result: maths.Bounded) -> None:
    store(path, result.value, "fp32")
    store(path.with_suffix(".low"), result.low, "fp32")
    store(path.with_suffix(".high"), result.high, "fp32")


def generate(args: argparse.Namespace) -> None:
    m, n, k, ranks = args.m, args.n, args.k, args.ranks
    input_type, output_type = DTYPES[args.dtype]
    rng = np.random.default_rng(args.seed)
    depth = k * ranks
    args.folder.mkdir(parents=True, exist_ok=True)

    inputs = [{} for _ in range(ranks)]
    for rank, tensors in enumerate(inputs):
        values = fill_values(rng, (m, k), depth, args.integers)
        path = args.folder / f"rank_{rank}_a.bin"
        tensors["a"] = store(path, values, input_type, args.trans_a)
        values = fill_weights(rng, (k, n), depth, args.integers)
        path = args.folder / f"rank_{rank}_b.bin"
        tensors["b"] = store(path, values, input_type, args.trans_b)
        values = fill_values(rng, (m, n), depth, args.integers)
        path = args.folder / f"rank_{rank}_residual.bin"
        tensors["residual"] = store(path, values, output_type)
        values = fill_values(rng, (n,), depth, args.integers)
        path = args.folder / f"rank_{rank}_gamma.bin"
        tensors["gamma"] = store(path, values, output_type)

    types = {"<product>": output_type}
    types["a"] = input_type
    types["d"] = output_type
    types["h"] = output_type
    scalars = {**SCALARS, **dict(args.scalar)}
    with np.errstate(all="ignore"):
        results = maths.expected(inputs, types, scalars, reference, args.integers)
    for rank, result in enumerate(results):
        store_golden(args.folder / f"golden_d_{rank}.bin", result["d"])
        (args.folder / f"output_{rank}.bin").unlink(missing_ok=True)  # An old result must not pass.
        store_golden(args.folder / f"golden_h_{rank}.bin", result["h"])
        (args.folder / f"rank_{rank}_h.bin").unlink(missing_ok=True)  # An old result must not pass.


def matches(path: Path, golden: Path, dtype: str, elements: int, tolerance: float) -> bool:
    element = encode(np.zeros(1), dtype).dtype
    if not (golden.is_file() and path.is_file() and path.stat().st_size == elements * element.itemsize):
        print(f"[ERROR] {path} or its golden file is missing, or has the wrong size")
        return False
    expected = np.fromfile(golden, np.float32)
    actual = decode(np.fromfile(path, element, len(expected)), dtype)
    low, high = (np.fromfile(golden.with_suffix(end), np.float32) for end in (".low", ".high"))
    known = ~np.isnan(low)  # The maths may leave a value undefined, as 0 / 0 does.
    floor = min(1, 2 * np.linalg.norm(expected[known]) / max(1, known.sum()) ** 0.5)
    with np.errstate(invalid="ignore"):  # Written so that NaN fails.
        is_close = np.abs(actual - expected) <= tolerance * np.maximum(floor, np.abs(expected))
    wrong = np.flatnonzero(known & ~(is_close | ((low <= actual) & (actual <= high))))
    if len(wrong):
        first = wrong[0]
        print(f"[ERROR] {path}: {len(wrong)} wrong values; element {first} is {actual[first]}, not {expected[first]}")
    return not len(wrong)


def compare(args: argparse.Namespace) -> None:
    m, n, ranks = args.m, args.n, args.ranks
    _, output_type = DTYPES[args.dtype]
    tolerance = TOLERANCES[output_type][0] + (ranks - 1) * TOLERANCES[output_type][1]
    passed = True
    for rank in range(ranks):
        path, golden = args.folder / f"output_{rank}.bin", args.folder / f"golden_d_{rank}.bin"
        passed &= matches(path, golden, output_type, m * n, tolerance)
        path, golden = args.folder / f"rank_{rank}_h.bin", args.folder / f"golden_h_{rank}.bin"
        passed &= matches(path, golden, output_type, m * n, tolerance)
    if not passed:
        sys.exit(1)
    print(f"[PASS] all {ranks} ranks match")


def setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    if name not in SCALARS:
        raise ValueError(text)
    return name, float(value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["generate", "compare"])
    parser.add_argument("dtype", type=int, choices=DTYPES, help="a CocDataType number")
    parser.add_argument("ranks", type=int, choices=range(1, 17))
    for name in ("m", "n", "k", "trans_a", "trans_b"):
        parser.add_argument(name, type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scalar", type=setting, action="append", default=[], help="name=value, as the example takes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--integers", action="store_true", help="small integers, which make a fault easier to read")
    args = parser.parse_args()
    (generate if args.action == "generate" else compare)(args)


if __name__ == "__main__":
    main()
