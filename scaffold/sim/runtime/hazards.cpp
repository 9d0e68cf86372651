#include "hazards.h"

#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

constexpr uint64_t FLAG_GRANULE = 32;

FlagClocks &PrivateFlagClocks()
{
    static auto *clocks = reinterpret_cast<FlagClocks *>(MapZeroed(sizeof(FlagClocks)));
    return *clocks;
}

FlatClock &FlagClock(const Buffer &buffer, uint64_t offset)
{
    FlagClocks &clocks = buffer.IsSymmetric() ? world.shared->flagClocks : PrivateFlagClocks();
    return clocks[(Mix(buffer.id.index) + offset / FLAG_GRANULE) % clocks.size()];
}

bool MayOverlapInTime(const Access &old, const Access &access)
{
    bool interlocked = old.unitFlag && access.unitFlag && old.actor.agent.id != access.actor.agent.id;
    return interlocked || (old.atomic && access.atomic) || (old.flag && access.flag);
}

Side SideOf(const Buffer &buffer, const Access &access)
{
    const char *verb = access.atomic ? "atomically updates" : access.writes ? "writes" : "reads";
    return {access.actor, verb, DescribeShape(buffer, access.shape)};
}

void ReportRace(const Buffer &buffer, const Access &old, const Access &access)
{
    if (old.rewrites) return ReportSharedLine(buffer, old, access);
    Agent first = old.actor.agent, second = access.actor.agent;
    std::string message = first.Rank() != second.Rank()                             ? "two ranks"
                          : first.Slot() == HOST_SLOT || second.Slot() == HOST_SLOT ? "two streams"
                          : first.Slot() != second.Slot()                           ? "two cores"
                          : first.Pipe() != second.Pipe()                           ? "two pipes"
                                                                                    : "two instructions on one pipe";
    message += " use the same bytes, and nothing orders them";
    if (first.Peer() >= 0)
    {
        message = "a copy by RDMA or UDMA may not be over: only quiet for its peer, or its signal, waits for it";
    }
    else if (first.id == second.id)
        message += Format(": PipeBarrier<PIPE_%s> would", PipeName(first.Pipe()));
    else if (second.Peer() >= 0)
        message = "a copy by RDMA or UDMA is posted while its bytes may be in use";
    Report(Severity::ERROR, "race", message, {SideOf(buffer, access), SideOf(buffer, old)});
}

/// Whether `access`, which comes after the store `old`, still misses it.
bool MissesStore(const Access &old, const Access &access, const Clock &clock)
{
    bool sameCache = access.cached && old.actor.agent.id == access.actor.agent.id;
    return old.cached && old.writes && !sameCache && !clock.Knows(old.actor.agent, old.flushEpoch);
}

}  // namespace

std::string DescribeShape(const Buffer &buffer, const Shape &shape)
{
    std::string name = NameOf(buffer.id);
    if (shape.count == 1) return Format("bytes %lu to %lu of %s", shape.start, shape.End() - 1, name.c_str());
    return Format("%u rows of %u bytes, %lu apart, from byte %lu of %s", shape.count, shape.bytes, shape.stride,
                  shape.start, name.c_str());
}

void CheckRaces(Buffer &buffer, const Access &access, Clock &clock)
{
    auto check = [&](const Access &old)
    {
        // The operands of one instruction may overlap.
        bool same = old.actor.agent.id == access.actor.agent.id && old.epoch == access.epoch;
        if (same || clock.Knows(old.actor.agent, old.epoch))
        {
            if (MissesStore(old, access, clock))
            {
                Report(Severity::ERROR, "unflushed-store",
                       "a store may still be in its core's data cache: call DataCacheCleanAndInvalid after it",
                       {SideOf(buffer, access), SideOf(buffer, old)});
            }
            bool plainWrite = access.writes && !access.atomic && !access.flag && !access.unitFlag;
            return plainWrite && !old.origin.known && access.shape.Covers(old.shape);
        }
        if (!MayOverlapInTime(old, access))
        {
            ReportRace(buffer, old, access);
        }
        else if (access.flag && !access.writes && !access.cached)
        {
            AcquireFlag(buffer, old.shape.start, clock);
        }
        return false;
    };
    buffer.log.Scan(true, access.shape, check);
    if (access.writes) buffer.log.Scan(false, access.shape, check);
}

void ReportSharedLine(const Buffer &buffer, const Access &rewrite, const Access &write)
{
    Report(Severity::ERROR, "shared-cache-line",
           "a scalar store goes back to GM as a whole line of 64 bytes, and can undo another write to that line: "
           "give each writer a line of its own, or use DataCopyPad",
           {{rewrite.actor, "puts old values back into", DescribeShape(buffer, rewrite.shape)}, SideOf(buffer, write)});
}

void Record(Buffer &buffer, const Access &access, const Clock &clock, bool isFirst)
{
    if (buffer.log.Add(access, clock, isFirst)) return;
    Report(Severity::WARNING, "history-dropped",
           "a buffer has had more accesses than the simulator keeps, so a race with an earlier one may be missed",
           {SideOf(buffer, access)});
    buffer.log.Clear();
    buffer.log.Add(access, clock);
}

void AcquireFlag(const Buffer &buffer, uint64_t offset, Clock &clock)
{
    clock.Join(FlagClock(buffer, offset), world.ranks);
}

void ReleaseFlag(const Buffer &buffer, uint64_t offset, const Clock &clock) { clock.AddTo(FlagClock(buffer, offset)); }

void ForgetFlags() { Discard(&PrivateFlagClocks(), sizeof(FlagClocks), false); }

Access TaintedWrite(Buffer &buffer, const Shape &shape)
{
    Access found{};
    for (uint64_t run = 0, begin = shape.start; run < shape.count; ++run, begin += shape.stride)
    {
        uint64_t hole = buffer.defined.Find(begin, begin + shape.bytes, false);
        if (hole == begin + shape.bytes) continue;
        buffer.log.Scan(true, Shape::Of(hole, 1, 1, 0),
                        [&](const Access &write)
                        {
                            if (write.origin.known && !found.origin.known) found = write;
                            return false;
                        });
        break;
    }
    return found;
}

}  // namespace coc::sim
