#include <sys/time.h>

#include "cores.h"
#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

/// Polling cannot be told from reading, so a core pauses after this many reads of GM with no product between them.
constexpr int READS_PER_PAUSE = 32;
constexpr uint64_t STEPS_PER_SAMPLE = 32;
/// Rounds of the ring in which only endless loops run, before that counts as a deadlock.
constexpr uint64_t MAX_LOOPING_ROUNDS = 32;
/// A core that spends this much CPU time between two steps is taken never to reach the second.
constexpr int SPIN_TICK_MS = 250, SPIN_TICKS = 8;
/// A launch says where it is after this much CPU time, and whenever that has doubled.
constexpr int TICKS_TO_FIRST_POSITION = 8;
/// Less arithmetic than this is done sooner than the turn could be passed.
constexpr uint64_t MULTIPLICATIONS_PER_TURN = 16 * MIB;
constexpr uint64_t PREEMPT_ONE_IN = 8;

using State = Core::State;

bool hasTurn = false;
/// Whether in this turn any core did anything; and whether one did that is not in an endless loop.
bool moved = false, progressed = false;
int ticksSinceStep = 0, ticksInLaunch = 0, ticksToPosition = TICKS_TO_FIRST_POSITION;
uint64_t multiplicationsThisTurn = 0;
uint64_t randomDraws = 0;

uint64_t Random() { return Mix(Mix(settings.seed) + Mix(world.rank + 1) + ++randomDraws * 0x9e3779b97f4a7c15); }

void Pause(State state)
{
    running->state = state;
    running->fiber.Suspend();
}

/// Leaves out the simulator's own frames, in which epochs count up.
void SampleStack(Core &core)
{
    auto *begin = reinterpret_cast<const uint64_t *>(core.interruption.stack);
    if (!begin)
    {
        begin = static_cast<const uint64_t *>(__builtin_frame_address(0));
        while (IsSimulatorCode(begin[1]) && core.fiber.OnStack(begin[0]))
            begin = reinterpret_cast<uint64_t *>(begin[0]);
        ++begin;
    }
    core.loop.Sample(begin, core.fiber.StackEnd());
}

/// Lets every other core of every rank run first.
void GiveWay()
{
    running->readsSincePause = 0;
    if (running->loop.IsEndless())
    {
        running->waitsAt = Here("a loop");
        running->waitsFor = running->loop.HasReadGm() ? "polls GM for a value that never comes" : "never ends";
    }
    Pause(State::NEXT_TURN);
}

/// An endless loop that counts its rounds looks like work. Whoever ends the run then finds its line in the log.
void LogPosition()
{
    ticksToPosition = 2 * ticksInLaunch;
    int seconds = ticksInLaunch * SPIN_TICK_MS / 1000;
    Log(Format("launch %d is still running after %d s of CPU time", LaunchIndex(), seconds), {Here(""), "is here", ""});
}

void SetSpinTimer(int milliseconds)
{
    itimerval timer{{0, milliseconds * 1000}, {0, milliseconds * 1000}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void EnterCore()
{
    running->body();
    running->cache.FlushAtKernelEnd();
    running->loop = {};
    NoteProgress();
    Pause(State::DONE);
}

void Resume(Core &core)
{
    running = &core;
    ticksSinceStep = 0;
    core.fiber.Resume();
    running = nullptr;
}

bool CanRun(Core &core)
{
    switch (core.state)
    {
        case State::READY:
            return true;
        case State::BLOCKED:
            return (hasTurn || !core.wakeUpNeedsTurn) && core.wakeUp();
        case State::NEEDS_TURN:
            return hasTurn;
        case State::BETWEEN_TURNS:
            return !hasTurn;
        default:
            return false;
    }
}

void RunUntilStuck(std::vector<Core *> &cores)
{
    for (bool ran = true; ran;)
    {
        ran = false;
        for (size_t i = cores.size(); i > 1; --i) std::swap(cores[i - 1], cores[Random() % i]);
        for (Core *core : cores)
        {
            if (!CanRun(*core)) continue;
            Resume(*core);
            ran = true;
        }
    }
}

bool AllDone(const std::vector<Core *> &cores)
{
    return std::all_of(cores.begin(), cores.end(), [](Core *core) { return core->state == State::DONE; });
}

/// Cores that wait at the same line are listed once.
[[noreturn]] void ReportDeadlock(std::vector<Core *> cores)
{
    std::sort(cores.begin(), cores.end(), [](Core *a, Core *b) { return a->slot < b->slot; });
    std::vector<Side> sides;
    for (auto core = cores.begin(); core != cores.end(); ++core)
    {
        auto alike = [&](Core *other)
        { return other->state != State::DONE && other->waitsAt.site == (*core)->waitsAt.site; };
        if ((*core)->state == State::DONE || std::any_of(cores.begin(), core, alike)) continue;
        long others = std::count_if(core + 1, cores.end(), alike);
        sides.push_back(
            {(*core)->waitsAt, (*core)->waitsFor + (others ? Format(" (with %ld more cores)", others) : ""), ""});
    }
    for (Core *core : cores)
    {
        for (const Side &store : core->cache.Unflushed())
        {
            auto alike = [&](const Side &side) { return side.actor.site == store.actor.site; };
            if (std::none_of(sides.begin(), sides.end(), alike)) sides.push_back(store);
        }
    }
    if (world.Running() < world.ranks) Exit(EXIT_NEEDS_PEERS);
    Report(Severity::ERROR, "deadlock", "no core can go on", sides);
    Exit(EXIT_FINDING);
}

/// Decides, at the end of this rank's turn, whether the finished ranks may leave and whether all are stuck.
void JudgeTurn(const std::vector<Core *> &cores)
{
    auto any = [&](State state)
    { return std::any_of(cores.begin(), cores.end(), [&](Core *core) { return core->state == state; }); };
    Shared &shared = *world.shared;
    RankState &own = shared.ranks[world.rank];
    own.finished = AllDone(cores);
    own.launch = cores[0] == &Host() ? INT32_MAX : LaunchIndex();
    shared.idleTurns = moved || any(State::NEXT_TURN) || any(State::BETWEEN_TURNS) ? 0 : shared.idleTurns + 1;
    shared.loopingTurns = progressed ? 0 : shared.loopingTurns + 1;
    moved = progressed = false;

    int present = 0, finished = 0;
    int firstWaiting = INT32_MAX;
    for (int rank = 0; rank < world.ranks; ++rank)
    {
        const RankState &state = shared.ranks[rank];
        if (state.departed) continue;
        ++present;
        finished += state.finished;
        if (!state.finished) firstWaiting = std::min(firstWaiting, state.launch);
    }
    bool stuck = shared.idleTurns >= world.ranks || shared.loopingTurns >= world.ranks * MAX_LOOPING_ROUNDS;
    if (finished < present && !stuck) return;
    // Waiting for a rank that has reported an error and gone is no second fault.
    if (finished == 0 && present < world.Running()) ExitIfFailed();
    shared.deadlocked = finished == 0;
    shared.idleTurns = shared.loopingTurns = 0;
    for (int rank = 0; rank < world.ranks; ++rank)
    {
        RankState &state = shared.ranks[rank];
        if (!std::exchange(state.finished, false)) continue;
        state.released = true;
        state.leavesPeerWaiting = firstWaiting <= state.launch && state.launch != INT32_MAX;
    }
}

/// Returns whether this rank may go back to its host code.
bool PlayTurn(std::vector<Core *> &cores, std::function<void()> &atEnd)
{
    RankState &own = world.shared->ranks[world.rank];
    if (!own.released && !world.shared->deadlocked)
    {
        HeapLock lock;
        hasTurn = true;
        multiplicationsThisTurn = 0;
        for (Core *core : cores)
        {
            if (core->state == State::NEXT_TURN) core->state = State::READY;
        }
        RunUntilStuck(cores);
        hasTurn = false;
        if (atEnd && AllDone(cores)) std::exchange(atEnd, nullptr)();
        JudgeTurn(cores);
    }
    if (world.shared->deadlocked) ReportDeadlock(cores);
    return std::exchange(own.released, false);
}

}  // namespace

void Schedule(std::vector<Core *> cores, std::function<void()> atEnd)
{
    for (Core *core : cores)
    {
        core->state = State::READY;
        core->steps = 0;
        core->fiber.Start(EnterCore);
    }
    world.shared->ranks[world.rank].leavesPeerWaiting = false;
    moved = progressed = true;
    ticksInLaunch = 0;
    ticksToPosition = TICKS_TO_FIRST_POSITION;
    SetSpinTimer(SPIN_TICK_MS);
    for (bool released = false; !released;)
    {
        world.AwaitTurn();
        released = PlayTurn(cores, atEnd);
        world.PassTurn();
        if (!released) RunUntilStuck(cores);
    }
    SetSpinTimer(0);
    ExitIfFailed();
}

void Block(const Actor &where, std::string waitsFor, bool needsTurn, std::function<bool()> wakeUp)
{
    Core &core = *running;
    core.waitsAt = where;
    core.waitsFor = std::move(waitsFor);
    core.wakeUpNeedsTurn = needsTurn;
    core.wakeUp = std::move(wakeUp);
    core.readsSincePause = 0;
    if (core.loop.IsEndless() && !settings.dry) SampleStack(core);
    NoteResult();
    Pause(State::BLOCKED);
    NoteProgress();
}

void TakeTurn()
{
    if (!hasTurn) Pause(State::NEEDS_TURN);
}

void MaybePreempt()
{
    if (!settings.dry && Random() % PREEMPT_ONE_IN == 0) Pause(State::READY);
}

void Step()
{
    Core &core = *running;
    if (core.steps == 0) RequireBlocksPlaced();
    ticksSinceStep = 0;
    if (ticksInLaunch >= ticksToPosition) LogPosition();
    NoteProgress();
    // The code of a dry run may be optimised, so its stack does not say where it is in a loop.
    if (++core.steps % STEPS_PER_SAMPLE || settings.dry) return;
    SampleStack(core);
    if (core.loop.IsEndless()) GiveWay();
}

void NoteRead(uint64_t address)
{
    running->loop.NoteRead(address);
    if (++running->readsSincePause == READS_PER_PAUSE) GiveWay();
}

void NoteCachedLoad()
{
    running->loop.NoteCachedLoad();
    if (++running->readsSincePause == READS_PER_PAUSE) GiveWay();
}

void NoteResult()
{
    running->loop.NoteResult();
    NoteProgress();
}

void NoteArithmetic(uint64_t multiplications)
{
    NoteResult();
    running->readsSincePause = 0;
    multiplicationsThisTurn += multiplications;
    if (hasTurn && world.Running() > 1 && multiplicationsThisTurn > MULTIPLICATIONS_PER_TURN)
        Pause(State::BETWEEN_TURNS);
}

void NoteProgress()
{
    moved = true;
    progressed |= !running->loop.IsEndless();
}

void CheckForSpin(const Interruption &at)
{
    ++ticksInLaunch;
    if (!running || !running->fiber.OnStack(at.stack) || IsSimulatorCode(at.address)) return;
    if (++ticksSinceStep < SPIN_TICKS) return;
    running->interruption = at;
    std::string verb = Format("has run for %d s without an instruction or a flag", SPIN_TICKS * SPIN_TICK_MS / 1000);
    Fail("deadlock", "a loop never ends", {{Here("a loop"), verb, ""}});
}

}  // namespace coc::sim
