#include <utility>

#include "cores.h"
#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

/// Polling cannot be told from reading, so a core pauses after this many reads of GM with no product between them.
constexpr int READS_PER_PAUSE = 32;
/// Rounds of the ring in which cores only read GM, before that counts as a deadlock.
constexpr uint64_t MAX_POLLING_ROUNDS = 1000;
/// Less arithmetic than this is done sooner than the turn could be passed.
constexpr uint64_t MULTIPLICATIONS_PER_TURN = 16 * MIB;
constexpr uint64_t PREEMPT_ONE_IN = 8;

using State = Core::State;

bool hasTurn = false;
bool progressed = false;
uint64_t multiplicationsThisTurn = 0;
uint64_t randomDraws = 0;

uint64_t Random() { return Mix(Mix(settings.seed) + Mix(world.rank + 1) + ++randomDraws * 0x9e3779b97f4a7c15); }

void Pause(State state)
{
    running->state = state;
    running->fiber.Suspend();
}

void EnterCore()
{
    running->body();
    NoteProgress();
    Pause(State::DONE);
}

void Resume(Core &core)
{
    running = &core;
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
    own.polling = any(State::NEXT_TURN);
    shared.idleTurns = progressed || any(State::BETWEEN_TURNS) ? 0 : shared.idleTurns + 1;
    progressed = false;

    int present = 0, finished = 0;
    bool polling = false;
    for (int rank = 0; rank < world.ranks; ++rank)
    {
        const RankState &state = shared.ranks[rank];
        if (state.departed) continue;
        ++present;
        finished += state.finished;
        polling |= state.polling;
    }
    if (finished < present && shared.idleTurns < world.ranks * (polling ? MAX_POLLING_ROUNDS : 1)) return;
    // Waiting for a rank that has reported an error and gone is no second fault.
    if (finished == 0 && present < world.ranks) ExitIfFailed();
    shared.deadlocked = finished == 0;
    shared.idleTurns = 0;
    for (int rank = 0; rank < world.ranks; ++rank)
    {
        shared.ranks[rank].released |= shared.ranks[rank].finished;
        shared.ranks[rank].finished = false;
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
        core->fiber.Start(EnterCore);
    }
    progressed = true;
    for (;;)
    {
        world.AwaitTurn();
        bool released = PlayTurn(cores, atEnd);
        world.PassTurn();
        if (released) return ExitIfFailed();
        RunUntilStuck(cores);
    }
}

void Block(const Actor &where, std::string waitsFor, bool needsTurn, std::function<bool()> wakeUp)
{
    Core &core = *running;
    core.waitsAt = where;
    core.waitsFor = std::move(waitsFor);
    core.wakeUpNeedsTurn = needsTurn;
    core.wakeUp = std::move(wakeUp);
    core.readsSincePause = 0;
    Pause(State::BLOCKED);
    NoteProgress();
}

void TakeTurn()
{
    if (!hasTurn) Pause(State::NEEDS_TURN);
}

void MaybePreempt()
{
    if (Random() % PREEMPT_ONE_IN == 0) Pause(State::READY);
}

void NoteRead()
{
    if (++running->readsSincePause < READS_PER_PAUSE) return;
    running->readsSincePause = 0;
    running->waitsAt = Here("a loop");
    running->waitsFor = "polls GM, which nobody writes";
    Pause(State::NEXT_TURN);
}

void NoteArithmetic(uint64_t multiplications)
{
    NoteProgress();
    running->readsSincePause = 0;
    multiplicationsThisTurn += multiplications;
    if (hasTurn && world.ranks > 1 && multiplicationsThisTurn > MULTIPLICATIONS_PER_TURN) Pause(State::BETWEEN_TURNS);
}

void NoteProgress() { progressed = true; }

}  // namespace coc::sim
