#!/bin/bash
# Copyright (c) the authors of this sandbox.
# Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.

# Sourced by build scripts. A real checkout sets up CANN and builds SHMEM here; the simulator brings both.
if [ -z "${ASCEND_HOME_PATH:-}" ] || [ -z "${SHMEM_HOME_PATH:-}" ]; then
    echo "This sandbox builds on the simulator: put 'coc-scaffold sim --' before the command." >&2
    return 1
fi
