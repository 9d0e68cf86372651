// Finds an offset that is kept in 32 bits. A signed one turns negative and leaves its allocation. An unsigned one wraps
// round to the start, so it shows only in that its line never gets further into a large tensor than 2^32 elements.
#pragma once

#include "memory.h"

namespace coc::sim
{

/// The running instruction accesses a buffer up to the byte before `end`.
void NoteReach(const Buffer &buffer, uint64_t end, bool writes);
/// For the end of a launch.
void ReportWrappedOffsets();

}  // namespace coc::sim
