// The past accesses to one buffer, kept as strided shapes rather than per byte: a tile costs one record.
#pragma once

#include "clock.h"

namespace coc::sim
{

/// `count` runs of `bytes` bytes, with gaps between them.
struct Shape
{
    uint64_t start;
    uint64_t stride;
    uint32_t bytes;
    uint32_t count;

    /// Runs that touch or overlap become one.
    static Shape Of(uint64_t start, uint64_t bytes, uint64_t count, uint64_t stride);
    uint64_t End() const { return start + (count - 1) * stride + bytes; }
    bool Overlaps(const Shape &other) const;
    /// May say no where the answer is yes.
    bool Covers(const Shape &other) const;
};

/// A range of any length, as runs that each fit into a Shape.
template <class Visit>
void ForEachRun(uint64_t begin, uint64_t end, Visit visit)
{
    constexpr uint64_t LONGEST = uint64_t(1) << 31;
    for (; begin < end; begin += LONGEST) visit(Shape::Of(begin, std::min(end - begin, LONGEST), 1, 0));
}

/// Who did something, and the call chain that did it (see sites.h).
struct Actor
{
    Agent agent;
    uint16_t site;
};

/// Enough to name a buffer in any process. In GM, `index` counts allocations, and ~index is a symmetric heap's rank.
struct BufferId
{
    Memory memory;
    int32_t index;
};

/// The read that first picked up bytes which nothing had written.
struct Origin
{
    Actor actor;
    BufferId buffer;
    bool known;
};

struct Access
{
    static constexpr uint32_t NOT_FLUSHED = UINT32_MAX;

    Shape shape;
    Actor actor;
    uint32_t epoch;
    bool writes : 1;
    bool atomic : 1;
    /// An Mmad or Fixpipe that the hardware interlocks with its counterpart.
    bool unitFlag : 1;
    /// A write of a few integers to GM, or a read of integers from it.
    bool flag : 1;
    /// A scalar load or store that goes through its core's data cache.
    bool cached : 1;
    /// A flush that puts old values back beside a store. It is filed as a read, since it harms only writes.
    bool rewrites : 1;
    /// When a cached store reached GM.
    uint32_t flushEpoch;
    /// Set on a write that left uninitialised bytes behind.
    Origin origin;
    uint32_t next;
};

/// A view of zero-initialised storage without pointers, so that several processes can share it.
///
/// An access is filed by its start address, in the finest of several grids whose cells are at least as long as its
/// span. Whatever overlaps a range then starts inside it or in the cell before it.
class AccessLog
{
   public:
    static uint64_t StorageBytes(uint64_t bufferBytes);

    AccessLog() = default;
    AccessLog(uint8_t *storage, uint64_t bufferBytes);

    /// Calls `visit` on the reads or the writes that overlap `shape`, and forgets those for which it returns true.
    template <class Visit>
    void Scan(bool writes, const Shape &shape, Visit visit)
    {
        uint64_t end = shape.End();
        for (uint32_t levels = header_->levels[writes]; levels; levels &= levels - 1)
        {
            int level = __builtin_ctz(levels);
            const Range &used = header_->used[writes][level];
            uint64_t first = std::max<uint64_t>(shape.start >> Shift(level), used.first + 1) - 1;
            uint64_t last = std::min<uint64_t>((end - 1) >> Shift(level), used.last);
            for (uint64_t cell = first; cell <= last; ++cell)
            {
                for (uint32_t *link = &Head(writes, level, cell); *link;)
                {
                    Access &old = records_[*link];
                    if (old.shape.start < end && old.shape.End() > shape.start && old.shape.Overlaps(shape) &&
                        visit(old))
                    {
                        Unlink(link);
                    }
                    else
                    {
                        link = &old.next;
                    }
                }
            }
        }
    }

    /// Files an access, in place of an earlier one that it makes redundant if there is one. False if it is full.
    /// `isFirst` says that there is none, which spares a search among all the cores' loads from a table.
    bool Add(const Access &access, const Clock &clock, bool isFirst = false);
    bool HasWrites() const { return header_->levels[true]; }
    void ForgetReads();
    void Clear();

   private:
    static constexpr int LEVELS = 16;
    static constexpr int Shift(int level) { return 9 + 2 * level; }
    static uint64_t CapacityFor(uint64_t bufferBytes);

    struct Range
    {
        uint32_t first, last;
    };

    struct Header
    {
        uint32_t levels[2];
        Range used[2][LEVELS];
        uint32_t recordsUsed;
        uint32_t firstFree;
    };

    uint32_t &Head(bool writes, int level, uint64_t cell) { return heads_[2 * (firstCell_[level] + cell) + writes]; }
    void Unlink(uint32_t *link);

    Header *header_ = nullptr;
    uint32_t *heads_ = nullptr;
    Access *records_ = nullptr;
    uint64_t capacity_ = 0;
    uint32_t firstCell_[LEVELS] = {};
};

}  // namespace coc::sim
