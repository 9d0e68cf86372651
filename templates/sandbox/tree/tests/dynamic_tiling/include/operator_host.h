/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef OPERATOR_HOST_H
#define OPERATOR_HOST_H

#include "allgather_matmul/allgather_matmul_host.h"

#ifdef CATCCOS_ENABLE_A5_BUILD
// The Ascend950 operators' host headers.
#endif

#endif  // OPERATOR_HOST_H
