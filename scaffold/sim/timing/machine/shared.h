// What the cores share: bandwidth, and the L2 cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

namespace coc::timing
{

/// Something that serves one transfer at a time, such as a link. A transfer takes the free time from its start on, so
/// requests need to come only roughly in the order of time.
class Bandwidth
{
   public:
    /// When a transfer that needs `duration` of it is through.
    double Take(double start, double duration)
    {
        busy += duration;
        if (slots_.empty()) slots_.resize(SLOTS);
        for (int64_t index = start / SLOT_NS;; ++index)
        {
            Slot &slot = slots_[index % SLOTS];
            if (slot.index < index) slot = {index, 0};
            double taken = slot.index == index ? std::min(duration, SLOT_NS - slot.used) : duration;
            if (slot.index == index) slot.used += taken;
            duration -= taken;
            if (duration <= 0) return index * SLOT_NS + (slot.index == index ? slot.used : taken);
        }
    }

    double busy = 0;

   private:
    static constexpr double SLOT_NS = 128;
    /// Only the last 2 ms are remembered. A request from before that finds everything free.
    static constexpr int64_t SLOTS = 1 << 14;

    struct Slot
    {
        int64_t index;
        double used;
    };

    std::vector<Slot> slots_;
};

/// Rows of GM.
struct Block
{
    uint64_t address, rowBytes, rows, stride;

    uint64_t Bytes() const { return rowBytes * rows; }
};

/// A line stays until a cache's worth of other lines has come in since its last use.
class Cache
{
   public:
    explicit Cache(double bytes) : capacity_(bytes) {}

    /// The part of the block's bytes that miss. A read looks at a few rows only, which the next read of the same block
    /// finds again. A write marks every line, since it may be read in other shapes.
    double Use(const Block &block, bool writes)
    {
        uint64_t rows = writes ? block.rows : std::min(block.rows, SAMPLED_ROWS), lines = 0, misses = 0;
        for (uint64_t row = 0; row < rows; ++row)
        {
            uint64_t first = block.address + row * block.rows / rows * block.stride;
            uint64_t last = writes ? first + block.rowBytes - 1 : first;
            for (uint64_t line = first / LINE_BYTES; line <= last / LINE_BYTES; ++line, ++lines) misses += !Touch(line);
        }
        double share = double(misses) / lines;
        filled += share * LineBytes(block);
        return share;
    }

    /// A row shorter than a line still brings in the line.
    static double LineBytes(const Block &block)
    {
        return block.rows * std::max(block.rowBytes, block.rows > 1 ? std::min(block.stride, LINE_BYTES) : LINE_BYTES);
    }

    /// The bytes that have come in.
    double filled = 0;

   private:
    static constexpr uint64_t LINE_BYTES = 512, SAMPLED_ROWS = 4, LINES_PER_PAGE = 1 << 14;

    bool Touch(uint64_t line)
    {
        if (!page_ || pageIndex_ != line / LINES_PER_PAGE)
        {
            pageIndex_ = line / LINES_PER_PAGE;
            page_ = pages_.try_emplace(pageIndex_, LINES_PER_PAGE).first->second.data();
        }
        const uint32_t now = uint64_t(filled / 1024) + 1, before = std::exchange(page_[line % LINES_PER_PAGE], now);
        return before && (now - before) * 1024.0 < capacity_;
    }

    double capacity_;
    /// For each line, `filled` at its last use in KiB, plus 1.
    std::unordered_map<uint64_t, std::vector<uint32_t>> pages_;
    uint64_t pageIndex_ = 0;
    uint32_t *page_ = nullptr;
};

}  // namespace coc::timing
