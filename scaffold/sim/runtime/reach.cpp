#include "reach.h"

#include <map>

#include "cores.h"
#include "findings.h"

namespace coc::sim
{

namespace
{

constexpr uint64_t WRAP = uint64_t(1) << 32;
/// The last block before the offset wraps starts a little below the limit, and may end a little above it.
constexpr uint64_t NEAR_WRAP = WRAP / 32;

struct Reach
{
    uint64_t end = 0, size;
    Side side;
};

/// By site and allocation.
auto &reaches = *new std::map<std::pair<uint16_t, int>, Reach>;

}  // namespace

void NoteReach(const Buffer &buffer, uint64_t end, bool writes)
{
    if (end < WRAP - NEAR_WRAP) return;
    Actor actor = Here(running->instruction.name, running->instruction.pipe);
    Reach &reach = reaches[{actor.site, buffer.id.index}];
    if (!reach.end) reach = {end, buffer.size, {actor, writes ? "writes" : "reads", NameOf(buffer.id)}};
    reach.end = std::max(reach.end, end);
}

void ReportWrappedOffsets()
{
    for (auto &[key, reach] : std::exchange(reaches, {}))
    {
        for (uint64_t unit : {1, 2, 4})
        {
            uint64_t low = unit * (WRAP - NEAR_WRAP), high = unit * (WRAP + NEAR_WRAP);
            if (reach.end < low || reach.end > high || reach.size <= high) continue;
            reach.side.buffer += Format(", but only the first %lu of its %lu bytes", reach.end, reach.size);
            std::string limit = unit == 1 ? "2^32 bytes" : Format("2^32 elements of %lu bytes", unit);
            Report(Severity::ERROR, "wrapped-offset",
                   "an address never gets past " + limit + ", so its offset is kept in 32 bits: compute it in int64_t",
                   {reach.side});
        }
    }
}

}  // namespace coc::sim
