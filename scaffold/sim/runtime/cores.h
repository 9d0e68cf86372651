// A core's state, and the scheduler that interleaves the cores of this rank.
#pragma once

#include <functional>

#include "coc_sim/sync.h"
#include "fiber.h"
#include "memory.h"

namespace coc::sim
{

struct RankBarrier;

struct Pipe
{
    /// What has finished before its next instruction starts. That need not include its own last one.
    Clock clock;
    uint32_t issued = 0;
};

/// A flag that has been set and not yet waited for.
struct Signal
{
    Clock clock;
    Actor setter;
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
    /// The scalar pipe's epoch at each wait so far.
    std::vector<uint32_t> waits;
};

/// What the instruction in progress has declared.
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
    Actor actor;
    uint64_t ticks;
    bool integers, unitFlag, finishesInOrder;
    Origin origin;
    std::vector<Buffer *> buffers;
    std::vector<Write> writes;
    std::vector<Range> undefined;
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

    std::array<Pipe, PIPES> pipes;
    std::vector<PipeFlag> pipeFlags;
    std::array<CoreFlag, 32> coreFlags;
    AtomicMode atomicMode;
    Actor atomicSetter{};
    bool unitFlagRaised = false;
    InstructionState instruction;
    std::array<Buffer, static_cast<int>(Memory::COUNT)> onChip;
    std::vector<std::pair<const char *, std::vector<uint8_t>>> storage;
};

/// Null while host code runs.
extern Core *running;
/// Fails if host code calls it.
Core &Running();
/// The host's calls are ordered like those of a core with only a scalar pipe.
Core &Host();
/// The launch's cores of the same kind as `core`.
const std::vector<Core *> &CoresLike(const Core &core);
/// Follows a change of the world.
void ResetCores();
int CubeCoreCount();
int LaunchIndex();

/// Runs each core's body to its end, then `atEnd`, and returns once no other rank needs this one to get on.
void Schedule(std::vector<Core *> cores, std::function<void()> atEnd = nullptr);

/// These are called by the running core, and may let others run.
void Block(const Actor &where, std::string waitsFor, bool needsTurn, std::function<bool()> wakeUp);
void TakeTurn();
void MaybePreempt();
void NoteRead();
void NoteArithmetic(uint64_t multiplications);
/// Something happened that another core may be waiting for.
void NoteProgress();

/// Meets one core, or the host, of every other rank.
void MeetRanks(RankBarrier &barrier, const Actor &where);
void ReportLeftovers(Core &core);

}  // namespace coc::sim
