// The toolchain includes this before every kernel source, as bisheng does its own declarations.
#pragma once

#include "coc_sim/language.h"
#include "coc_sim/launch.h"
#include "coc_sim/sync.h"
