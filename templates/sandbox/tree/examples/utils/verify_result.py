# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

"""Usage: verify_result.py OUTPUT GOLDEN DTYPE M N K. Exits 1 if a number is wrong."""

import sys

import numpy as np
from utils import element_type


def main(output_file, golden_file, dtype, *_shape):
    output = np.fromfile(output_file, element_type(dtype)).astype(np.float32)
    golden = np.fromfile(golden_file, np.float32)
    if output.size != golden.size:
        sys.exit(f"ERROR: {output.size} numbers, but {golden.size} were expected")
    wrong = np.count_nonzero(~np.isclose(output, golden, rtol=2**-7, atol=2**-7))
    if wrong:
        sys.exit(f"ERROR: {wrong} of {golden.size} numbers are wrong")
    print("PASS")


if __name__ == "__main__":
    main(*sys.argv[1:])
