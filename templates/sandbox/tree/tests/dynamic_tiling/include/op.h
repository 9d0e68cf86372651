/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef OP_H
#define OP_H

#include "info.h"
#include "launch_map.h"
#include "operator_host.h"
#include "tiling.h"

#endif  // OP_H
