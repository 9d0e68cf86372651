# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""Writes each rank's A and B, and the expected output as float32."""

import argparse
from pathlib import Path

import numpy as np
from utils import element_type


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel_name")
    for name in ("dtype", "ranks", "m", "n", "k", "trans_a", "trans_b"):
        parser.add_argument(name, type=int)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    a = random.integers(-2, 3, (args.ranks, args.m, args.k)).astype(np.float32)
    b = random.integers(-2, 3, (args.ranks, args.k, args.n)).astype(np.float32)
    for rank in range(args.ranks):
        for name, matrix, transposed in (("a", a[rank], args.trans_a), ("b", b[rank], args.trans_b)):
            stored = np.ascontiguousarray(matrix.T if transposed else matrix)
            stored.astype(element_type(args.dtype)).tofile(args.folder / f"rank_{rank}_{name}.bin")

    # As in a real checkout, a name that is not listed gets the sum over all ranks.
    if args.kernel_name in ["agmm"]:
        golden = a @ b[0]
        print("Expecting every rank's A, times the B of rank 0.")
    else:
        golden = (a @ b).sum(axis=0)
        print("Expecting the sum of every rank's product.")
    golden.tofile(args.folder / "golden.bin")


if __name__ == "__main__":
    main()
