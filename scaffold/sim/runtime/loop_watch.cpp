#include "loop_watch.h"

namespace coc::sim
{

void LoopWatch::Sample(const uint64_t *stackBegin, const uint64_t *stackEnd)
{
    constexpr size_t MAX_STACKS = 4096;
    uint64_t hash = 0, salt = 0;
    for (const uint64_t *word = stackBegin; word < stackEnd; ++word) hash += Mix(*word + (salt += 0x9e3779b97f4a7c15));
    if (stacks_.size() == MAX_STACKS) stacks_.clear();
    repeats_ = stacks_.insert(hash).second ? 0 : repeats_ + 1;
}

void LoopWatch::NoteRead(uint64_t address)
{
    // Nearly always a result follows within a few reads, and their addresses are of no interest.
    constexpr uint64_t UNWATCHED_READS = 256;
    if (++reads_ > UNWATCHED_READS && addresses_.insert(address).second) reads_ = UNWATCHED_READS;
}

void LoopWatch::NoteResult()
{
    reads_ = 0;
    loaded_ = false;
    if (!addresses_.empty()) addresses_ = {};
}

}  // namespace coc::sim
