#include "access_log.h"

namespace coc::sim
{

Shape Shape::Of(uint64_t start, uint64_t bytes, uint64_t count, uint64_t stride)
{
    if (count == 1 || stride <= bytes) return {start, 0, uint32_t((count - 1) * stride + bytes), 1};
    return {start, stride, uint32_t(bytes), uint32_t(count)};
}

static bool TouchesRange(const Shape &shape, uint64_t begin, uint64_t end)
{
    if (end <= shape.start) return false;
    if (begin < shape.start + shape.bytes) return true;
    if (shape.count == 1) return false;
    uint64_t nextRun = (begin - shape.start - shape.bytes) / shape.stride + 1;
    return nextRun < shape.count && shape.start + nextRun * shape.stride < end;
}

bool Shape::Overlaps(const Shape &other) const
{
    if (stride == other.stride)
    {
        // The pattern repeats, so the first run of the later shape decides.
        return start <= other.start ? TouchesRange(*this, other.start, other.start + other.bytes)
                                    : TouchesRange(other, start, start + bytes);
    }
    if (count > other.count) return other.Overlaps(*this);
    for (uint64_t run = 0, begin = start; run < count; ++run, begin += stride)
    {
        if (TouchesRange(other, begin, begin + bytes)) return true;
    }
    return false;
}

bool Shape::Covers(const Shape &other) const
{
    if (other.start < start || other.End() > End()) return false;
    return count == 1 || (other.stride == stride && (other.start - start) % stride + other.bytes <= bytes);
}

/// Every core may read every element of a small table. Records that are not used cost only address space.
uint64_t AccessLog::CapacityFor(uint64_t bufferBytes) { return std::min(bufferBytes * 128 + 16 * KIB, 4 * MIB); }

uint64_t AccessLog::StorageBytes(uint64_t bufferBytes)
{
    uint64_t cells = 0;
    for (int level = 0; level < LEVELS; ++level) cells += (bufferBytes >> Shift(level)) + 1;
    return RoundUp(sizeof(Header), 8) + 2 * cells * sizeof(uint32_t) + CapacityFor(bufferBytes) * sizeof(Access);
}

AccessLog::AccessLog(uint8_t *storage, uint64_t bufferBytes)
    : header_(reinterpret_cast<Header *>(storage)),
      heads_(reinterpret_cast<uint32_t *>(storage + RoundUp(sizeof(Header), 8))),
      capacity_(CapacityFor(bufferBytes))
{
    uint64_t cells = 0;
    for (int level = LEVELS - 1; level >= 0; --level)
    {
        firstCell_[level] = cells;
        cells += (bufferBytes >> Shift(level)) + 1;
    }
    records_ = reinterpret_cast<Access *>(heads_ + 2 * cells);
}

void AccessLog::Unlink(uint32_t *link)
{
    uint32_t index = *link;
    *link = records_[index].next;
    records_[index].next = header_->firstFree;
    header_->firstFree = index;
}

bool AccessLog::Add(const Access &access, const Clock &clock, bool isFirst)
{
    int level = 0;
    while (access.shape.End() - access.shape.start > uint64_t(1) << Shift(level)) ++level;
    uint32_t cell = access.shape.start >> Shift(level);
    uint32_t &head = Head(access.writes, level, cell);

    for (uint32_t index = head; index && !isFirst; index = records_[index].next)
    {
        // Whatever conflicts with the old access, and is not ordered after it, conflicts with the new one too.
        Access &old = records_[index];
        if (old.shape.start == access.shape.start && access.shape.Covers(old.shape) && old.atomic == access.atomic &&
            old.flag == access.flag && old.unitFlag == access.unitFlag && old.rewrites == access.rewrites &&
            (old.actor.agent.id == access.actor.agent.id || clock.Knows(old.actor.agent, old.epoch)))
        {
            uint32_t next = old.next;
            old = access;
            old.next = next;
            return true;
        }
    }

    uint32_t index = header_->firstFree;
    if (index)
    {
        header_->firstFree = records_[index].next;
    }
    else
    {
        if (header_->recordsUsed + 1 == capacity_) return false;
        index = ++header_->recordsUsed;
    }
    records_[index] = access;
    records_[index].next = head;
    head = index;

    Range &used = header_->used[access.writes][level];
    bool wasEmpty = !(header_->levels[access.writes] >> level & 1);
    used = wasEmpty ? Range{cell, cell} : Range{std::min(used.first, cell), std::max(used.last, cell)};
    header_->levels[access.writes] |= 1 << level;
    return true;
}

void AccessLog::ForgetReads()
{
    for (uint32_t levels = std::exchange(header_->levels[false], 0); levels; levels &= levels - 1)
    {
        int level = __builtin_ctz(levels);
        const Range &used = header_->used[false][level];
        for (uint64_t cell = used.first; cell <= used.last; ++cell)
        {
            for (uint32_t &head = Head(false, level, cell); head;) Unlink(&head);
        }
    }
}

void AccessLog::Clear()
{
    for (bool writes : {false, true})
    {
        for (uint32_t levels = header_->levels[writes]; levels; levels &= levels - 1)
        {
            int level = __builtin_ctz(levels);
            const Range &used = header_->used[writes][level];
            for (uint64_t cell = used.first; cell <= used.last; ++cell) Head(writes, level, cell) = 0;
        }
    }
    *header_ = {};
}

}  // namespace coc::sim
