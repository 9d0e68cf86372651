#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

set -e
PROJECT_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
# shellcheck source=/dev/null
source "$PROJECT_ROOT/examples/utils/setup.sh"
cmake -S "$PROJECT_ROOT" -B "$PROJECT_ROOT/build"
cmake --build "$PROJECT_ROOT/build" --target allgather_matmul
