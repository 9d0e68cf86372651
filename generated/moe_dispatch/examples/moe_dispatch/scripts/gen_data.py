# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""Writes one case's seeded inputs and expected outputs, or compares the ranks' outputs with those. Needs only NumPy."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import numpy as np

Arrays = dict  # One rank's tensors, by name.

# CocDataType numbers, and the types of A and B and of the result.
DTYPES = {27: ("bf16", "bf16")}
# The t in |error| <= t * max(1, |expected|), for each result type: on one rank, and what each further rank adds.
TOLERANCES = {
    "bf16": (0.03516, 0),
}


def fill_values(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:
        return rng.choice(np.array([-2, -1, 1, 2], np.float32), shape)
    return rng.standard_normal(shape, np.float32)


def fill_weights(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    if exact:  # About 64 terms of a sum are not zero, which keeps it far below 256, where bf16 starts to round.
        return np.where(rng.random(shape, np.float32) < 64 / depth, rng.choice(np.array([-1, 1], np.float32), shape), 0)
    return np.asarray(rng.standard_normal(shape, np.float32) / depth**0.5)


def count_flows(rng: np.random.Generator, m: int, ranks: int, experts: int, exact: bool) -> np.ndarray:
    """Rows that each rank sends, as [sender, receiver, expert among the owner's]. The counts are uneven.

    With `exact` they are also awkward: an expert is empty, a rank receives nothing, and a sender leaves rows unused.
    """
    share = rng.random((ranks, ranks, experts // ranks)) ** 2 + 0.01
    totals = np.full(ranks, m)
    if exact and ranks > 1:
        share[:, rng.integers(ranks), :] = 0
        totals[rng.integers(ranks)] -= m // 3
    if exact and experts > ranks:
        share[:, :, rng.integers(experts // ranks)] = 0
    counts = [rng.multinomial(totals[rank], part.ravel() / part.sum()) for rank, part in enumerate(share)]
    return np.reshape(counts, share.shape)


def tables_of(tokens: np.ndarray) -> list[Arrays]:
    """Each rank's two views of tokens[home rank, owner rank, expert among the owner's]."""
    return [{"local_tokens": tokens[rank].ravel(), "global_tokens": tokens[:, rank]} for rank in range(len(tokens))]


def token_tables(flows: np.ndarray) -> list[Arrays]:
    return tables_of(flows)  # A token's home rank sends it.


def split_rows(matrix: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(matrix, np.cumsum(counts))[:-1]


def reference(ranks: list[Arrays]) -> list[Arrays]:
    sent = [split_rows(rank["lhs"], rank["local_tokens"]) for rank in ranks]
    results = []
    for owner, rank in enumerate(ranks):
        owned = len(rank["rhs"])
        rows = [groups[owner * owned + expert] @ rank["rhs"][expert] for expert in range(owned) for groups in sent]
        expert_of_row = np.repeat(np.arange(owned), rank["global_tokens"].sum(axis=0))
        results.append({"d": np.concatenate(rows), "expert": expert_of_row})
    return results


def silu(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 * x * (1 + np.tanh(0.5 * x)))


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


def generate(args: argparse.Namespace) -> None:
    m, n, k, ranks = args.m, args.n, args.k, args.ranks
    experts = args.experts or ranks * 4
    if experts < ranks:
        sys.exit("[ERROR] every rank must own an expert")
    if experts % ranks != 0:
        sys.exit("[ERROR] the number of ranks must divide the number of experts")
    input_type, _ = DTYPES[args.dtype]
    rng = np.random.default_rng(args.seed)
    depth = k
    args.folder.mkdir(parents=True, exist_ok=True)

    inputs = token_tables(count_flows(rng, m, ranks, experts, args.integers))
    for rank, tensors in enumerate(inputs):
        values = fill_values(rng, (m, k), depth, args.integers)
        path = args.folder / f"a_gm_{rank}.bin"
        tensors["a"] = store(path, values, input_type, args.trans_a)
        values = fill_weights(rng, (experts // ranks, k, n), depth, args.integers)
        path = args.folder / f"b_gm_{rank}.bin"
        tensors["b"] = store(path, values, input_type, args.trans_b)
        values = tensors["local_tokens"]
        path = args.folder / f"local_tokens_per_expert_{rank}.bin"
        tensors["local_tokens"] = store(path, values, "int32")
        values = tensors["global_tokens"]
        path = args.folder / f"global_tokens_per_local_expert_{rank}.bin"
        tensors["global_tokens"] = store(path, values, "int32")
        tensors["lhs"], tensors["rhs"] = tensors["a"], tensors["b"]

    for rank, result in enumerate(reference(inputs)):
        result["d"] = silu(result["d"])
        store(args.folder / f"golden_d_{rank}.bin", result["d"], "fp32")
        (args.folder / f"output_{rank}.bin").unlink(missing_ok=True)  # An old result must not pass.


def matches(path: Path, golden: Path, dtype: str, elements: int, tolerance: float) -> bool:
    element = encode(np.zeros(1), dtype).dtype
    if not (golden.is_file() and path.is_file() and path.stat().st_size == elements * element.itemsize):
        print(f"[ERROR] {path} or its golden file is missing, or has the wrong size")
        return False
    expected = np.fromfile(golden, np.float32)
    actual = decode(np.fromfile(path, element, len(expected)), dtype)
    # Written so that NaN fails.
    wrong = np.flatnonzero(~(np.abs(actual - expected) <= tolerance * np.maximum(1, np.abs(expected))))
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
        passed &= matches(path, golden, output_type, ranks * m * n, tolerance)
    if not passed:
        sys.exit(1)
    print(f"[PASS] all {ranks} ranks match")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["generate", "compare"])
    parser.add_argument("dtype", type=int, choices=DTYPES, help="a CocDataType number")
    parser.add_argument("ranks", type=int, choices=range(1, 17))
    for name in ("m", "n", "k", "trans_a", "trans_b"):
        parser.add_argument(name, type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--experts", type=int, help="over all ranks; default: as the example's main.cpp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--integers", action="store_true", help="small integers, which make a fault easier to read")
    args = parser.parse_args()
    (generate if args.action == "generate" else compare)(args)


if __name__ == "__main__":
    main()
