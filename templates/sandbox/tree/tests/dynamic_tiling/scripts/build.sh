#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# Usage: build.sh [-soc_type Ascend950] [CMAKE_OPTION...]
set -e
PROJECT_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
ASCEND950=OFF
if [ "${1:-} ${2:-}" = "-soc_type Ascend950" ]; then
    ASCEND950=ON
    shift 2
fi
# shellcheck source=/dev/null
source "$PROJECT_ROOT/examples/utils/setup.sh"
cmake -S "$PROJECT_ROOT" -B "$PROJECT_ROOT/build" -DCATCCOS_BUILD_TESTS=ON -DCATCCOS_ENABLE_A5_BUILD=$ASCEND950 "$@"
cmake --build "$PROJECT_ROOT/build" --target dynamic_tiling
