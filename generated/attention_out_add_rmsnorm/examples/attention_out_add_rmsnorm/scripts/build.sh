#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# Builds build/bin/attention_out_add_rmsnorm.

PROJECT_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
cd "$PROJECT_ROOT" || exit 1

# setup.sh reads unset variables, so the strict options come after it.
# shellcheck source=/dev/null
source examples/utils/setup.sh || exit 1
set -euo pipefail

# The architecture is always given, because CMake would otherwise keep the last build's.
cmake -S "$PROJECT_ROOT" -B "$PROJECT_ROOT/build" -DCATCCOS_BUILD_TESTS=OFF -DCATLASS_BISHENG_ARCH=a2 --no-warn-unused-cli
cmake --build "$PROJECT_ROOT/build" --target attention_out_add_rmsnorm -j
