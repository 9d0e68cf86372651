#include "data_cache.h"

#include "hazards.h"
#include "raw_access.h"
#include "streams.h"
#include "world.h"

namespace coc::sim
{

namespace
{

/// No chip's cache has more than 512 lines, so a line is taken to be gone after this many others.
constexpr uint64_t LINES_KEPT = 2048;

uint64_t ByteMask(uint64_t first, uint64_t count) { return ~uint64_t(0) >> (64 - count) << first; }

bool Contains(const Clock &clock, const Access &write)
{
    return clock.Knows(write.actor.agent, write.cached ? write.flushEpoch : write.epoch);
}

}  // namespace

DataCache::Line &DataCache::Fill(Buffer &buffer, uint64_t offset)
{
    auto [found, isNew] = lines_.try_emplace({buffer.id.index, offset / LINE_BYTES});
    Line &line = found->second;
    if (isNew)
    {
        line.buffer = &buffer;
        line.start = offset / LINE_BYTES * LINE_BYTES;
        line.contains = running->ScalarClock();
        line.filler = running->instruction.actor;
        line.age = ++fills_;
        memcpy(line.bytes, buffer.data + line.start, line.Whole().bytes);
    }
    return line;
}

void DataCache::MakeRoom()
{
    if (lines_.size() < 2 * LINES_KEPT) return;
    for (auto entry = lines_.begin(); entry != lines_.end();)
    {
        bool old = entry->second.age + LINES_KEPT < fills_;
        if (old) WriteBack(entry->second);
        entry = old ? lines_.erase(entry) : std::next(entry);
    }
}

void DataCache::CheckFresh(Line &line, const Shape &shape)
{
    Core &core = *running;
    Buffer &buffer = *line.buffer;
    uint8_t *cached = line.bytes + (shape.start - line.start);
    if (line.dirty & ByteMask(shape.start - line.start, shape.bytes)) return;
    bool changed = memcmp(cached, buffer.data + shape.start, shape.bytes) != 0;
    // A core that keeps loading an outdated value may be a poll that lacks its flush.
    if (changed) core.loop.NoteRead(buffer.address + shape.start);
    auto check = [&](const Access &write)
    {
        if (Contains(line.contains, write)) return false;
        if (write.flag && !changed)
        {
            AcquireFlag(buffer, write.shape.start, core.ScalarClock());
            AcquireFlag(buffer, write.shape.start, line.contains);
        }
        // Until the core is certain of a flag's write, the old value is as good as the new one. But not for ever.
        else if (Contains(core.ScalarClock(), write) || (write.flag && core.loop.IsEndless()))
        {
            Report(Severity::ERROR, "stale-read",
                   "a load gets old data from its core's data cache: call DataCacheCleanAndInvalid before it",
                   {{core.instruction.actor, "reads", DescribeShape(buffer, shape)},
                    {write.actor, "writes", DescribeShape(buffer, write.shape)},
                    {line.filler, "brought into the cache", DescribeShape(buffer, line.Whole())}});
            memcpy(cached, buffer.data + shape.start, shape.bytes);
        }
        return false;
    };
    buffer.log.Scan(true, shape, check);
}

/// Routing reads the same table over and over. While no kernel has written to it, that needs no further check.
bool DataCache::LoadAgain(void *value, const Extent &element)
{
    const Buffer *buffer = lines_.empty() ? nullptr : FindAllocation(element.address).buffer;
    if (!buffer || buffer->IsSymmetric() || buffer->log.HasWrites() || element.address % element.bytes) return false;
    uint64_t offset = element.address - buffer->address;
    auto found = lines_.find({buffer->id.index, offset / LINE_BYTES});
    if (found == lines_.end() || ByteMask(offset % LINE_BYTES, element.bytes) & ~found->second.loaded) return false;
    memcpy(value, found->second.bytes + offset % LINE_BYTES, element.bytes);
    Step();
    NoteCachedLoad();
    return true;
}

void DataCache::RecordLoad(Line &line, const Shape &shape)
{
    uint64_t mask = ByteMask(shape.start - line.start, shape.bytes);
    if (!(mask & ~line.loaded)) return;
    line.loaded |= mask;
    Access load{shape, running->instruction.actor, running->pipes[PIPE_S].issued};
    load.cached = true;
    load.flag = running->instruction.integers;
    // The reads of earlier launches are forgotten once the host has waited for them.
    bool isFirst = lines_.size() == fills_ && !line.buffer->IsSymmetric() && !AnyStreamBusy();
    Record(*line.buffer, load, running->ScalarClock(), isFirst);
}

void DataCache::Load(const char *name, void *value, const Extent &element, Scalar type, uint32_t alignment)
{
    if (LoadAgain(value, element)) return;
    MakeRoom();
    Instruction op(name, PIPE_S, type);
    InstructionState &state = running->instruction;
    state.cached = true;
    const uint8_t *data = op.Read(element, alignment);
    // A constant table has no buffer.
    if (settings.checks && !state.buffers.empty())
    {
        uint64_t offset = state.buffers[0]->OffsetOf(data);
        Line &line = Fill(*state.buffers[0], offset);
        Shape shape = Shape::Of(offset, element.bytes, 1, 0);
        CheckFresh(line, shape);
        RecordLoad(line, shape);
        data = line.bytes + offset % LINE_BYTES;
    }
    memcpy(value, data, element.bytes);
}

void DataCache::Store(const char *name, const Extent &element, const void *value, Scalar type, uint32_t alignment)
{
    MakeRoom();
    Instruction op(name, PIPE_S, type);
    InstructionState &state = running->instruction;
    state.cached = true;
    uint8_t *data = op.Write(element, alignment);
    if (settings.checks)
    {
        uint64_t offset = state.buffers[0]->OffsetOf(data);
        Line &line = Fill(*state.buffers[0], offset);
        line.dirty |= ByteMask(offset % LINE_BYTES, element.bytes);
        line.storer = state.actor;
        data = line.bytes + offset % LINE_BYTES;
    }
    memcpy(data, value, element.bytes);
}

/// A line goes back whole, so the bytes that the core did not store get their old values again.
void DataCache::CheckRewrite(const Line &line, const Shape &untouched, uint32_t epoch)
{
    Access rewrite{untouched, line.storer, epoch};
    rewrite.rewrites = true;
    line.buffer->log.Scan(true, untouched,
                          [&](const Access &write)
                          {
                              if (!Contains(line.contains, write)) ReportSharedLine(*line.buffer, rewrite, write);
                              return false;
                          });
    Record(*line.buffer, rewrite, running->ScalarClock());
}

void DataCache::WriteBack(Line &line)
{
    if (!line.dirty) return;
    Buffer &buffer = *line.buffer;
    if (buffer.IsSymmetric()) TakeTurn();
    Pipe &scalar = running->pipes[PIPE_S];
    uint32_t epoch = ++scalar.issued;
    scalar.clock.Finish(PIPE_S, epoch);
    for (uint64_t first = 0, end = 0, size = line.Whole().bytes; first < size; first = end)
    {
        bool stored = line.dirty >> first & 1;
        while (end < size && (line.dirty >> end & 1) == stored) ++end;
        if (stored) memcpy(buffer.data + line.start + first, line.bytes + first, end - first);
        if (!stored) CheckRewrite(line, Shape::Of(line.start + first, end - first, 1, 0), epoch);
    }
    auto publish = [&](Access &write)
    {
        if (write.flushEpoch != Access::NOT_FLUSHED || write.actor.agent.id != line.storer.agent.id) return false;
        write.flushEpoch = epoch;
        if (write.flag) ReleaseFlag(buffer, write.shape.start, scalar.clock);
        return false;
    };
    buffer.log.Scan(true, line.Whole(), publish);
    NoteProgress();
}

void DataCache::Flush(const Buffer &buffer, uint64_t offset)
{
    auto found = lines_.find({buffer.id.index, offset / LINE_BYTES});
    if (found == lines_.end()) return;
    WriteBack(found->second);
    lines_.erase(found);
}

void DataCache::FlushAll()
{
    for (auto &[key, line] : lines_) WriteBack(line);
    lines_.clear();
}

void DataCache::FlushAtKernelEnd()
{
    for (const Side &store : Unflushed())
    {
        Report(Severity::WARNING, "unflushed-store",
               "a store is never flushed, so it reaches GM only if the compiler adds a flush at the kernel's end: "
               "call DataCacheCleanAndInvalid after it",
               {store});
    }
    FlushAll();
}

std::vector<Side> DataCache::Unflushed() const
{
    std::vector<Side> stores;
    for (const auto &[key, line] : lines_)
    {
        if (!line.dirty || (!stores.empty() && stores.back().actor.site == line.storer.site)) continue;
        stores.push_back({line.storer, "has not flushed its store to", DescribeShape(*line.buffer, line.Whole())});
    }
    return stores;
}

void LoadThroughCache(const char *name, void *value, const Extent &element, Scalar type)
{
    Running().cache.Load(name, value, element, type, element.bytes);
}

void StoreThroughCache(const char *name, const Extent &element, const void *value, Scalar type)
{
    Running().cache.Store(name, element, value, type, element.bytes);
}

void FlushCacheLine(const void *pointer)
{
    Core &core = Running();
    uint64_t address = reinterpret_cast<uint64_t>(pointer);
    Step();
    NoteRead(address);
    Allocation allocation = FindAllocation(address);
    if (!allocation.Holds(address, 1)) return;
    Buffer &buffer = *allocation.buffer;
    core.cache.Flush(buffer, address - buffer.address);
    RequirePeersFor(buffer);
    if (TrapsRawAccesses()) return;
    // A kernel that stores and polls flags through raw pointers then shows itself only here.
    if (buffer.IsSymmetric()) TakeTurn();
    if (settings.records) core.recording.FlushLine(buffer, address - buffer.address);
    AcquireFlag(buffer, address - buffer.address, core.ScalarClock());
    ReleaseFlag(buffer, address - buffer.address, core.ScalarClock());
}

void FlushCache()
{
    Core &core = Running();
    Step();
    NoteRead(0);
    core.recording.FlushCache();
    core.cache.FlushAll();
}

}  // namespace coc::sim
