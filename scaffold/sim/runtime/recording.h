// Records what a core issues, for the timing model.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "events.h"
#include "memory.h"

namespace coc::sim
{

class Recording
{
   public:
    /// An instruction that stays on chip. `repeats` is 0 unless it is a vector instruction that counts them.
    void Work(const char *name, pipe_t pipe, Memory target, uint64_t bytes, uint32_t repeats);
    void Product(uint32_t fractals) { Add(events::Kind::CUBE, PIPE_M, fractals); }
    /// `mayBeFlag` is for a few integers, which order their reader after their writer.
    void Transfer(events::Kind kind, pipe_t pipe, const Buffer &buffer, const Extent &extent, bool mayBeFlag);
    /// Whether a scalar access finds its line in the data cache. The next one will.
    bool IsCached(uint64_t address);
    void FlushCache();

    void Flag(events::Kind kind, pipe_t pipe, pipe_t from, pipe_t to, int id);
    void Mark(events::Kind kind, pipe_t pipe = PIPE_S) { Push(kind, pipe, 0, 0); }

    /// Returns where the meeting's name stands, for one that is not yet known.
    size_t Arrive(pipe_t pipe, uint64_t name);
    void Rename(size_t arrival, uint64_t name) { words_[arrival].number = name; }
    void Await(events::MeetingKind kind, pipe_t pipe, uint64_t name, int arrivals);
    /// A store through a raw pointer shows only as the flush that follows it, and a load as the flush before it.
    void FlushLine(const Buffer &buffer, uint64_t offset);

    const std::vector<events::Word> &Words() const { return words_; }

   private:
    void Push(events::Kind kind, pipe_t pipe, uint16_t detail, uint32_t amount);
    void Add(events::Kind kind, pipe_t pipe, uint32_t amount);
    void Publish(pipe_t pipe, const Buffer &buffer, uint64_t offset);
    /// Returns whether anything was written there since this core last looked.
    bool Observe(pipe_t pipe, const Buffer &buffer, uint64_t offset, uint64_t bytes);

    std::vector<events::Word> words_;
    /// The size of `words_` just after the last event that Add may lengthen.
    size_t openEnd_ = 0;
    std::unordered_set<uint64_t> cachedLines_;
    /// By a flag's line: how many of its writes this core has seen.
    std::unordered_map<uint64_t, uint32_t> seen_;
    /// The flags that it has read since it last moved anything else.
    std::unordered_set<uint64_t> polled_;
};

/// A name that no other meeting of the run has.
uint64_t NewMeeting();
uint64_t RankBarrierMeeting(uint64_t round);

struct Core;
/// Records what the core's present instruction does to GM.
void RecordTransfer(Core &core, const Buffer &buffer, const Extent &extent, bool writes, bool atomic);
/// Writes the cores' recordings into the report directory, and empties them.
void SaveRecordings(const std::vector<Core *> &cores);

}  // namespace coc::sim
