// The counters of a launch, and its trace.
#pragma once

#include "clock.h"

namespace coc::sim
{

struct Counters
{
    uint64_t mmads;
    uint64_t barriers;
    /// What the cube cores load from GM.
    uint64_t cubeReadBytes;
    /// By source and destination rank.
    uint64_t linkBytes[MAX_RANKS][MAX_RANKS];
};

extern Counters counters;

void Trace(Agent agent, const char *name, uint64_t start, uint64_t end);
void FlushTrace();
/// Writes out the launch's counters and trace, and starts them afresh.
void FinishStatistics();

}  // namespace coc::sim
