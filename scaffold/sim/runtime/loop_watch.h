// Tells a core that is in a loop which only another core can end from one that merely has much to do.
#pragma once

#include <unordered_set>

#include "support.h"

namespace coc::sim
{

class LoopWatch
{
   public:
    bool IsEndless() const { return repeats_ >= MIN_REPEATS || reads_ > READS_PER_ADDRESS * (addresses_.size() + 1); }
    /// Since the last result.
    bool HasReadGm() const { return reads_ > 0 || loaded_; }

    /// Kernels must be compiled without optimisation: then the stack holds all that decides where they go next,
    /// apart from memory. A core whose stack is again as it once was has gone round in a circle.
    void Sample(const uint64_t *stackBegin, const uint64_t *stackEnd);
    /// A loop that counts its attempts never has the same stack twice. It shows by reading the same addresses over and
    /// over, with no result in between.
    void NoteRead(uint64_t address);
    /// A load through the data cache cannot see a new value, so it is no poll. The flush before it is one.
    void NoteCachedLoad() { loaded_ = true; }
    void NoteResult();

   private:
    static constexpr uint64_t MIN_REPEATS = 4;
    static constexpr uint64_t READS_PER_ADDRESS = 4096;

    std::unordered_set<uint64_t> stacks_, addresses_;
    uint64_t repeats_ = 0;
    uint64_t reads_ = 0;
    bool loaded_ = false;
};

}  // namespace coc::sim
