#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# The code gate. Usage: run_all_examples.sh [DEVICES]
set -u

EXAMPLES=(
    "allgather_matmul"
)

cd "$(dirname "${BASH_SOURCE[0]}")" || exit 1
failures=0
for example in "${EXAMPLES[@]}"; do
    if bash "$example/scripts/build.sh" && bash "$example/scripts/run.sh" "${1:-0,1}"; then
        echo "$example: passed"
    else
        echo "$example: FAILED"
        failures=$((failures + 1))
    fi
done
[ "$failures" -eq 0 ]
