// Vector clocks. Every pipe of every core of every rank is an agent, which numbers its instructions with epochs.
// A clock holds, for each agent, the last epoch that is certain to have finished.
#pragma once

#include <array>
#include <memory>

#include "support.h"

namespace coc::sim
{

constexpr int PIPES = 7;
/// The cube cores, then the vector cores, then the host, then the queues of RDMA and UDMA with one agent for each peer.
constexpr int HOST_SLOT = 3 * MAX_CUBE_CORES;
constexpr int SLOTS = HOST_SLOT + 1 + (MAX_RANKS + PIPES - 1) / PIPES;
constexpr int AGENTS_PER_RANK = SLOTS * PIPES;

/// PIPE_FIX takes the place of PIPE_ALL, which is no pipe.
constexpr int PipeIndex(pipe_t pipe) { return pipe == PIPE_FIX ? PIPE_ALL : pipe; }

struct Agent
{
    uint16_t id;

    static Agent Of(int rank, int slot, int pipe) { return {uint16_t(rank * AGENTS_PER_RANK + slot * PIPES + pipe)}; }
    int Rank() const { return id / AGENTS_PER_RANK; }
    int Slot() const { return id % AGENTS_PER_RANK / PIPES; }
    int Pipe() const { return id % PIPES; }
    /// For a queue, the rank that it leads to. Negative for any other agent.
    int Peer() const { return id % AGENTS_PER_RANK - (HOST_SLOT + 1) * PIPES; }
};

/// A clock written out in full, as other processes read it.
struct FlatClock
{
    uint64_t ticks;
    uint32_t version;
    uint32_t epochs[MAX_RANKS * AGENTS_PER_RANK];
};

/// Nearly all synchronisation stays inside a core, and most of the rest inside a rank. So a clock has three parts,
/// and the two large ones are immutable and shared between clocks.
class Clock
{
   public:
    Clock() = default;
    Clock(int rank, int slot) : first_(Agent::Of(rank, slot, 0)) {}

    bool Knows(Agent agent, uint32_t epoch) const
    {
        if (unsigned pipe = agent.id - first_.id; pipe < PIPES) return core_[pipe] >= epoch;
        if (agent.Rank() == first_.Rank()) return rank_ && (*rank_)[agent.id % AGENTS_PER_RANK] >= epoch;
        return world_ && (*world_)[agent.id] >= epoch;
    }

    /// Learns that one of its own core's pipes has finished `epoch`.
    void Finish(int pipe, uint32_t epoch) { core_[pipe] = std::max(core_[pipe], epoch); }
    /// Learns all that another clock of this rank knows.
    void Join(const Clock &other);
    void Join(const FlatClock &other, int ranks);
    void AddTo(FlatClock &target) const;

    /// The logical time of the trace.
    uint64_t ticks = 0;

   private:
    using Epochs = std::shared_ptr<const std::vector<uint32_t>>;

    static void Merge(Epochs &into, const Epochs &other);
    void LearnOwnCore();

    Agent first_{};
    std::array<uint32_t, PIPES> core_{};
    Epochs rank_;
    Epochs world_;
};

}  // namespace coc::sim
