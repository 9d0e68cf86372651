#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# Runs each shape of test_shapes.csv on the given devices, and compares every rank's output with NumPy's.
# Usage: [TIMEOUT=seconds] run.sh 0,1

SCRIPT_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PROJECT_ROOT=$(cd "$SCRIPT_DIR/../../.." && pwd)
PROGRAM="$PROJECT_ROOT/build/bin/attention_out_add_rmsnorm"
DATA_DIR="$SCRIPT_DIR/../out"
CSV_FILE="$SCRIPT_DIR/test_shapes.csv"

fail() {
    echo "[ERROR] $*" >&2
    exit 1
}

[[ $# -eq 1 && $1 =~ ^[0-9]+(,[0-9]+)*$ ]] || fail "usage: $0 device_list, such as 0,1"
[[ -x $PROGRAM ]] || fail "$PROGRAM is missing: run $SCRIPT_DIR/build.sh first"
DEVICES=$1
IFS=',' read -ra DEVICE_IDS <<<"$DEVICES"
RANK_SIZE=${#DEVICE_IDS[@]}

if [[ -z ${SHMEM_HOME_PATH:-} ]]; then
    # shellcheck source=/dev/null
    source "$PROJECT_ROOT/3rdparty/shmem/install/set_env.sh" || fail "SHMEM is not installed: run build.sh first"
fi
set -euo pipefail

# The ranks that are still running. Without their peers they would wait for ever.
PIDS=()
trap 'kill ${PIDS[@]+"${PIDS[@]}"} 2>/dev/null || true' EXIT

run_ranks() {
    local port rank status
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    for ((rank = 0; rank < RANK_SIZE; rank++)); do
        timeout -k 10 "${TIMEOUT:-600}" \
            "$PROGRAM" "$RANK_SIZE" "$rank" "tcp://127.0.0.1:$port" "$@" "$DATA_DIR" "$DEVICES" </dev/null &
        PIDS[rank]=$!
    done
    while ((${#PIDS[@]})); do
        sleep 0.1
        for rank in "${!PIDS[@]}"; do
            kill -0 "${PIDS[rank]}" 2>/dev/null && continue
            status=0
            wait "${PIDS[rank]}" || status=$?
            unset 'PIDS[rank]'
            ((status != 124)) || fail "rank $rank did not finish in ${TIMEOUT:-600} seconds"
            ((status == 0)) || fail "rank $rank ended with status $status"
        done
    done
}

mapfile -t ROWS < <(tr -d '\r ' <"$CSV_FILE" | grep -v '^,*$')
[[ ${ROWS[0]:-} == *M,K,N && ${#ROWS[@]} -gt 1 ]] || fail "$CSV_FILE must have the header M,K,N, then one shape a line"
for ROW in "${ROWS[@]:1}"; do
    [[ $ROW =~ ^[0-9]+,[0-9]+,[0-9]+$ ]] || fail "$CSV_FILE: '$ROW' is not three whole numbers"
    IFS=',' read -r M K N <<<"$ROW"
    echo "M=$M K=$K N=$N on $RANK_SIZE ranks"
    CASE=(27 "$RANK_SIZE" "$M" "$N" "$K" 0 0 "$DATA_DIR")
    python3 "$SCRIPT_DIR/gen_data.py" generate "${CASE[@]}"
    run_ranks "$M" "$N" "$K"
    python3 "$SCRIPT_DIR/gen_data.py" compare "${CASE[@]}"
done
