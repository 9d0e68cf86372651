#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# Usage: run.sh ABBREVIATION DTYPE DEVICES             compare outputs
#        run.sh ABBREVIATION DTYPE START ROWS DEVICES  try every tiling under msprof
set -e
PROJECT_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
UTILS_PATH="${PROJECT_ROOT}/examples/utils"
HARNESS="${PROJECT_ROOT}/tests/dynamic_tiling"
DATA_PATH="${HARNESS}/output"
CSV_FILE="${HARNESS}/scripts/test_shapes.csv"

if [ $# -ne 3 ] && [ $# -ne 5 ]; then
    echo "Usage: run.sh ABBREVIATION DTYPE [START ROWS] DEVICES" >&2
    exit 2
fi
KERNEL_NAME="$1"
DATA_TYPE="$2"
DEVICE_ID_STR="${*: -1}"
IFS=, read -ra DEVICES <<< "$DEVICE_ID_STR"
RANK_SIZE=${#DEVICES[@]}
ADDRESS="tcp://127.0.0.1:$((20000 + $$ % 10000))"

cd "$HARNESS"
mkdir -p output/tiling

# Arguments: first row, rows, warm-up launches, timed launches, and a data folder if outputs are compared.
run_ranks() {
    local rank process command ranks=()
    for rank in "${!DEVICES[@]}"; do
        command=("${PROJECT_ROOT}/build/bin/dynamic_tiling" "$KERNEL_NAME" "$DATA_TYPE" "$RANK_SIZE" "$rank" "$ADDRESS"
            0 0 0 "$1" "$2" "$HARNESS" "$CSV_FILE" "$3" "$4" "$DEVICE_ID_STR" "${@:5}")
        if [ $# -eq 4 ]; then
            command=(msprof "--application=${command[*]}" "--output=${DATA_PATH}/msprof")
        fi
        "${command[@]}" &
        ranks+=($!)
    done
    for process in "${ranks[@]}"; do
        wait "$process"
    done
}

if [ $# -eq 5 ]; then
    run_ranks "$3" "$4" 10 3
    exit
fi

row=0
while IFS=$',\r' read -r M K N TA TB || [ -n "$M" ]; do
    [ -n "$M" ] || continue
    echo "Case $row: M=$M K=$K N=$N, transposes $TA $TB"
    rm -f output/*.bin

    case "$KERNEL_NAME" in
        "agmm")
            python3 "${UTILS_PATH}/gen_data.py" "${KERNEL_NAME}" "${DATA_TYPE}" "${RANK_SIZE}" "${M}" "${N}" "${K}" "${TA}" "${TB}" "${DATA_PATH}"
            ;;
    esac

    run_ranks "$row" 1 0 1 "$DATA_PATH"

    if [ "$KERNEL_NAME" = "agmm" ]; then
        python3 "${UTILS_PATH}/verify_result.py" output/output.bin output/golden.bin "${DATA_TYPE}" "${M}" "${N}" "${K}"
    else
        python3 "${UTILS_PATH}/verify_result.py" output/output.bin output/golden.bin "${DATA_TYPE}" "${M}" "${N}" $((K * RANK_SIZE))
    fi
    row=$((row + 1))
done < <(tail -n +2 "$CSV_FILE")
