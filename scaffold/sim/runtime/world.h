// The ranks of a run, and the memory that their processes share.
//
// The ranks take turns in a fixed ring, and a rank touches shared state only in its turn. Between turns it does
// private work, such as matrix products, alongside the others. So a run is parallel, yet the seed decides all of it.
#pragma once

#include <atomic>

#include "clock.h"
#include "sites.h"

namespace coc::sim
{

/// Each rank counts its arrivals. Two clocks are enough: no rank gets two barriers ahead of another.
struct RankBarrier
{
    uint64_t arrivals[MAX_RANKS];
    FlatClock clocks[2];
};

/// The clocks that writers of flags in GM have left for their readers. Flags that hash alike share one, which can
/// hide a race but never invents one.
using FlagClocks = std::array<FlatClock, 4093>;

struct RankState
{
    /// A futex that the rank sleeps on.
    std::atomic<uint32_t> doorbell;
    std::atomic<bool> departed;
    /// Its kernel has ended, and it waits until no other rank needs it to pass the turn on.
    bool finished;
    bool released;
    /// The launch that it is in, or INT32_MAX in a barrier of the host's.
    int launch;
    /// It has gone back to its host code, while a peer's kernel of the same launch or an earlier one waits.
    std::atomic<bool> leavesPeerWaiting;
    SiteTable sites;
};

/// Starts as all zeros.
struct Shared
{
    std::atomic<int> turn;
    std::atomic<bool> aborted;
    std::atomic<bool> failed;
    /// 0, or its rank plus 1.
    std::atomic<int> heapHolder;
    std::atomic<bool> deadlocked;
    /// Turns in a row in which nothing moved; and in which only endless loops did.
    uint64_t idleTurns, loopingTurns;
    /// What kernels use, what the host's barriers use, and what allocation and finalisation use. SHMEM would pair a
    /// host's barrier with a kernel's, which only puts off the hang until its cause is out of sight.
    RankBarrier deviceBarrier, hostBarrier, controlBarrier;
    RankState ranks[MAX_RANKS];
    FlagClocks flagClocks;
    /// For recordings: how often each line of the heaps that holds a flag was written.
    std::array<uint32_t, 1 << 20> flagWrites;
};

class World
{
   public:
    /// Until it joins others, a process is a world of one rank without a heap.
    World();

    /// Returns when all ranks have come to `address`.
    void Join(const std::string &address, int rank, int ranks, uint64_t heapBytes, int timeoutSeconds);
    void Leave();
    /// Tells the others not to wait for this rank any more.
    void Depart();
    void Abort();

    void AwaitTurn();
    void PassTurn();
    uint8_t *HeapBlock(int rank) const;
    /// How many ranks have a process.
    int Running() const { return settings.alone ? 1 : ranks; }

    int rank = 0;
    int ranks = 1;
    uint64_t heapBytes = 0;
    /// The bits of data_op_engine_type.
    int engines = 0;
    Shared *shared = nullptr;

   private:
    void Replace(int file, int rank, int ranks, uint64_t heapBytes);
    void ExitIfOrphaned() const;
    void ExitIfAsleep(int &idleChecks);
    void Watch();
    void StartWatching();

    int file_ = -1;
    uint64_t mappedBytes_ = 0;
};

extern World world;

/// Keeps host calls, which do not wait for a turn, off the heaps while another rank's cores use them.
struct HeapLock
{
    HeapLock();
    ~HeapLock();
};

/// Rank 0 hands `file` to the other ranks, which pass -1 and get it back. Each must bring the same `terms`.
int Meet(const std::string &address, int rank, int ranks, const std::string &terms, int file, int timeoutSeconds);
/// Shows for as long as this process lives that it is `rank`, by a lock that the kernel drops when it dies.
void HoldLifeline(int file, int rank);

}  // namespace coc::sim
