// Happens-before checks between an access and those before it, and the ordering that flags in GM give.
#pragma once

#include "cores.h"

namespace coc::sim
{

/// Reports each earlier access that conflicts with `access` and that `clock` does not know to have finished.
/// Reading a flag teaches `clock` what the flag's writer knew, unless the read is cached and may not see it.
void CheckRaces(Buffer &buffer, const Access &access, Clock &clock);
void ReportSharedLine(const Buffer &buffer, const Access &rewrite, const Access &write);
/// Keeps an access for the checks of later ones.
void Record(Buffer &buffer, const Access &access, const Clock &clock, bool isFirst = false);
void AcquireFlag(const Buffer &buffer, uint64_t offset, Clock &clock);
void ReleaseFlag(const Buffer &buffer, uint64_t offset, const Clock &clock);
/// Follows a change of the world.
void ForgetFlags();

/// The write that brought the shape's first uninitialised byte. Its origin is not known if there was none.
Access TaintedWrite(Buffer &buffer, const Shape &shape);
std::string DescribeShape(const Buffer &buffer, const Shape &shape);

}  // namespace coc::sim
