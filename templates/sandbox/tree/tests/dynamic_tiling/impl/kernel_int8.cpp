/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#include "catccos/catccos.hpp"
#include "info.h"

using ElementA = int8_t;
using ElementB = int8_t;
using ElementC = half;
