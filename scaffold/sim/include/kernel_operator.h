// The simulator's stand-in for Ascend C. docs/simulator-coverage.md lists what it models.
//
// Kernels are compiled without optimisation, so these headers only strip the types off an instruction's operands.
// The work and the checks are in the runtime library, under isa/.
#pragma once

#include "ascendc/activation.h"
#include "ascendc/compare.h"
#include "ascendc/cube.h"
#include "ascendc/data_copy.h"
#include "ascendc/fixpipe.h"
#include "ascendc/pipe.h"
#include "ascendc/reduce.h"
#include "ascendc/sort.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
#include "ascendc/types.h"
#include "ascendc/unmodelled.h"
#include "ascendc/vector.h"
#include "coc_sim/core.h"
#include "coc_sim/sync.h"

#if COC_SIM_ASCEND950
#include "ascendc/mx.h"
#include "ascendc/register_arithmetic.h"
#include "ascendc/register_transfers.h"
#endif
