// A core's state, and the scheduler that interleaves the cores of this rank.
#pragma once

#include <functional>

#include "coc_sim/sync.h"
#include "data_cache.h"
#include "fiber.h"
#include "loop_watch.h"
#include "recording.h"
#include "sites.h"

namespace coc::sim
{

struct RankBarrier;

struct Pipe
{
    /// What has finished before its next instruction starts. That need not include its own last one.
    Clock clock;
    uint32_t issued = 0;
};

/// This rank's queue of RDMA or UDMA for one peer.
struct PeerQueue
{
    Agent agent;
    Pipe *lane;
    /// The last core to post to it, and that core's scalar epoch.
    Actor poster;
    uint32_t postedAt;
};

/// A recording has what a vector core posts on a pipe that such a core lacks.
constexpr pipe_t QUEUE_PIPE = PIPE_MTE1;

/// A flag that has been set and not yet waited for.
struct Signal
{
    Clock clock;
    Actor setter;
    /// An earlier launch left it.
    bool inherited = false;
    /// In a recording: where its setter arrives; and once the flag has risen, that meeting and how many it takes.
    size_t arrival = 0;
    uint64_t meeting = 0;
    int setters = 0;
};

struct PipeFlag
{
    int from, to, id;
    Signal signal;
};

/// One of a core's cross-core counters.
struct CoreFlag
{
    /// Set by this core, and held back until the rest of its group has set it too; by mode.
    std::vector<Signal> offered[3];
    std::vector<Signal> arrived;
    /// The scalar pipe's epoch at each wait of this launch.
    std::vector<uint32_t> waits;
    /// How often it has arrived in this launch.
    size_t sets = 0;
};

/// What the instruction in progress has declared.
/// A write of so few bytes of integers may be a flag.
constexpr uint64_t MAX_FLAG_BYTES = 64;
/// A dry run takes so many bytes of integers for a table, which may decide what the kernel does.
constexpr uint64_t MAX_TABLE_BYTES = 16 * KIB;

struct InstructionState
{
    struct Range
    {
        Buffer *buffer;
        uint64_t begin, end;
    };
    struct Write
    {
        Buffer *buffer;
        Access access;
    };

    const char *name = nullptr;
    pipe_t pipe;
    /// The pipe's state, or that of the queue to which the instruction was handed.
    Pipe *lane;
    Actor actor;
    uint64_t ticks;
    bool integers, unitFlag, cached, finishesInOrder;
    Origin origin;
    std::vector<Buffer *> buffers;
    std::vector<Write> writes;
    std::vector<Range> undefined;

    /// For a dry run: the largest extent, the memory last written, and whether the recording has the instruction.
    uint64_t bytes;
    uint32_t repeats;
    Memory target;
    bool recorded;

    /// Whether a dry run leaves out its effect on memory.
    bool IsSkipped() const
    {
        return settings.dry && pipe != PIPE_S && !(integers && bytes <= MAX_TABLE_BYTES && pipe != PIPE_FIX);
    }
};

struct Core
{
    enum class State
    {
        READY,
        /// Until `wakeUp` says so, which may read shared memory only if `wakeUpNeedsTurn`.
        BLOCKED,
        NEEDS_TURN,
        BETWEEN_TURNS,
        /// It may be polling, so it lets every other core of every rank run first.
        NEXT_TURN,
        DONE
    };

    explicit Core(int slot);

    bool IsCube() const { return slot < MAX_CUBE_CORES; }
    Agent AgentOf(pipe_t pipe) const;
    Clock &ScalarClock() { return pipes[PIPE_S].clock; }
    /// Orders the pipe's next instruction after the scalar unit, which issues it.
    Pipe &Issue(pipe_t pipe);
    /// The clock at which everything issued to the pipe so far has finished.
    Clock Completion(pipe_t pipe);
    void DrainAll();
    Buffer &OnChipBuffer(Memory memory);

    const int slot;
    Place place{};
    /// For a cube core its vector cores, and for a vector core its cube core; if the launch has them.
    std::vector<Core *> partners;

    Fiber fiber;
    std::function<void()> body;
    State state = State::DONE;
    std::function<bool()> wakeUp;
    bool wakeUpNeedsTurn = false;
    Actor waitsAt{};
    std::string waitsFor;
    int readsSincePause = 0;
    uint64_t steps = 0;
    LoopWatch loop;
    /// Set while the simulator acts for a raw access, whose code is then not in the chain of frames.
    Interruption interruption{};

    std::array<Pipe, PIPES> pipes;
    std::vector<PipeFlag> pipeFlags;
    /// The chip's, and then one that stands for SHMEM's barrier in software. They outlast a launch.
    std::array<CoreFlag, 33> coreFlags;
    DataCache cache;
    AtomicMode atomicMode;
    Actor atomicSetter{};
    bool unitFlagRaised = false;
    InstructionState instruction;
    Recording recording;
    std::array<Buffer, static_cast<int>(Memory::COUNT)> onChip;
    std::vector<std::pair<const char *, std::vector<uint8_t>>> storage;
};

/// Null while host code runs.
extern Core *running;
/// Fails if host code calls it.
Core &Running();
/// The host's calls are ordered like those of a core with only a scalar pipe.
Core &Host();
PeerQueue &QueueFor(int peer);
/// The launch's cores of the same kind as `core`.
const std::vector<Core *> &CoresLike(const Core &core);
/// Follows a change of the world.
void ResetCores();
/// For the end of a use of the symmetric heap, so that a case of `verify` does not depend on those before it.
void ForgetCoreFlags();
int CubeCoreCount();
int LaunchIndex();
/// Ends the run if the launch has more blocks than there are cores of its kind.
void RequireBlocksPlaced();
/// Whether the running kernel is one for vector cores alone, which the chip does not help to meet.
bool IsVectorOnlyKernel();

/// Runs each core's body to its end, then `atEnd`, and returns once no other rank needs this one to get on.
void Schedule(std::vector<Core *> cores, std::function<void()> atEnd = nullptr);

/// These are called by the running core, and may let others run.
void Block(const Actor &where, std::string waitsFor, bool needsTurn, std::function<bool()> wakeUp);
void TakeTurn();
void MaybePreempt();
/// For every instruction and flag. It pauses a core that is going round in a circle.
void Step();
void NoteRead(uint64_t address);
void NoteCachedLoad();
/// The core has written to GM.
void NoteResult();
void NoteArithmetic(uint64_t multiplications);
/// Something happened that another core may be waiting for.
void NoteProgress();

/// For a timer that counts CPU time. Fails if the running core has long been in its own code without a step.
void CheckForSpin(const Interruption &at);

/// Meets one core, or the host, of every other rank.
void MeetRanks(RankBarrier &barrier, const Actor &where);
void ReportLeftovers(Core &core);

}  // namespace coc::sim
