#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# Usage: run.sh DEVICES, such as 0,1
set -e
PROJECT_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
UTILS_PATH="$PROJECT_ROOT/examples/utils"
EXAMPLE="$PROJECT_ROOT/examples/allgather_matmul"
DATA="$EXAMPLE/out"
IFS=, read -ra DEVICES <<< "${1:?Name the devices, such as 0,1}"
RANK_SIZE=${#DEVICES[@]}
ADDRESS="tcp://127.0.0.1:$((20000 + $$ % 10000))"

while IFS=$',\r' read -r M K N || [ -n "$M" ]; do
    rm -rf "$DATA"
    python3 "$UTILS_PATH/gen_data.py" "agmm" 1 "$RANK_SIZE" "$M" "$N" "$K" 0 0 "$DATA"
    ranks=()
    for rank in "${!DEVICES[@]}"; do
        "$PROJECT_ROOT/build/bin/allgather_matmul" "$RANK_SIZE" "$rank" "$ADDRESS" "$M" "$N" "$K" "$DATA" "$1" &
        ranks+=($!)
    done
    for process in "${ranks[@]}"; do
        wait "$process"
    done
    python3 "$UTILS_PATH/verify_result.py" "$DATA/output.bin" "$DATA/golden.bin" 1 "$M" "$N" "$K"
done < <(tail -n +2 "$EXAMPLE/scripts/test_shapes.csv")
