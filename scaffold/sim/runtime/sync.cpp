// Flags between pipes and between cores, and barriers.
#include "cores.h"
#include "findings.h"
#include "shmem.h"
#include "statistics.h"
#include "world.h"

namespace coc::sim
{

namespace
{

constexpr int PIPE_FLAG_IDS = 8;
constexpr int CORE_FLAG_IDS = 16;
constexpr size_t MAX_FLAG_COUNT = 15;

enum Mode
{
    ALL_OF_A_KIND = 0,
    VECTOR_PAIR = 1,
    CUBE_AND_BOTH_VECTORS = 2,
    CUBE_AND_ONE_VECTOR = 4
};

/// SyncAll is made of cross-core flags, as on hardware, so a kernel that uses these too clashes with it.
enum ReservedFlag
{
    ALL_CUBES = 11,
    VECTORS_TO_CUBE = 12,
    CUBE_TO_VECTORS = 13,
    ALL_VECTORS = 14,
    /// No flag of the chip's: SHMEM keeps this one in GM.
    IN_SOFTWARE = 32
};

Actor SetterAt(Core &core, const char *name, pipe_t pipe)
{
    return {core.AgentOf(pipe), settings.checks ? CaptureSite(name) : uint16_t(0)};
}

std::string PipeFlagName(int from, int to, int id) { return Format("%s_%s flag %d", PipeName(from), PipeName(to), id); }

auto FindPipeFlag(Core &core, pipe_t from, pipe_t to, int id)
{
    if (id < 0 || id >= PIPE_FLAG_IDS) Fault("event id %d is not in 0 to %d", id, PIPE_FLAG_IDS - 1);
    return std::find_if(core.pipeFlags.begin(), core.pipeFlags.end(), [&](const PipeFlag &flag)
                        { return flag.id == id && flag.from == PipeIndex(from) && flag.to == PipeIndex(to); });
}

void Deliver(Core &receiver, int id, const Signal &signal)
{
    CoreFlag &flag = receiver.coreFlags[id];
    flag.arrived.push_back(signal);
    size_t sets = ++flag.sets;
    if (!settings.checks || sets <= MAX_FLAG_COUNT) return;
    // It is not enough that the receiver kept up in this schedule: it must be unable to fall behind.
    size_t needed = sets - MAX_FLAG_COUNT - 1;
    if (needed < flag.waits.size() && signal.clock.Knows(receiver.AgentOf(PIPE_S), flag.waits[needed])) return;
    Report(Severity::ERROR, "flag-overflow",
           Format("a cross-core flag can be set more than %zu times before it is waited for", MAX_FLAG_COUNT),
           {{signal.setter, Format("sets flag %d of %s", id, CoreName(receiver.slot).c_str()), ""}});
}

/// Once every member of `group` has offered the flag, passes one offer of each on to `receivers`.
void Gather(const std::vector<Core *> &group, int mode, int id, const std::vector<Core *> &receivers)
{
    auto hasOffered = [&](Core *member) { return !member->coreFlags[id].offered[mode].empty(); };
    if (!std::all_of(group.begin(), group.end(), hasOffered)) return;
    Signal joint = running->coreFlags[id].offered[mode].front();
    joint.meeting = NewMeeting();
    joint.setters = group.size();
    for (Core *member : group)
    {
        std::vector<Signal> &offers = member->coreFlags[id].offered[mode];
        joint.clock.Join(offers.front().clock);
        if (settings.records && !offers.front().inherited)
            member->recording.Rename(offers.front().arrival, joint.meeting);
        joint.setters -= offers.front().inherited;
        offers.erase(offers.begin());
    }
    for (Core *receiver : receivers) Deliver(*receiver, id, joint);
}

void CheckCoreFlag(const Core &core, int mode, int id)
{
    bool oneToOne = mode == CUBE_AND_ONE_VECTOR && CurrentArch() == Arch::ASCEND950;
    if (!oneToOne && (mode < 0 || mode > CUBE_AND_BOTH_VECTORS)) Fault("this chip has no cross-core mode %d", mode);
    int ids = oneToOne && core.IsCube() ? 2 * CORE_FLAG_IDS : CORE_FLAG_IDS;
    if (id < 0 || id >= ids) Fault("cross-core flag %d is not in 0 to %d", id, ids - 1);
}

void SetCoreFlag(const char *name, int mode, pipe_t pipe, int id)
{
    Core &core = Running();
    if (mode != ALL_OF_A_KIND && core.partners.empty()) Gap("cross-core mode %d on one kind of core alone", mode);
    if (mode == VECTOR_PAIR && core.IsCube()) Fault("cross-core mode 1 is for vector cores");
    Step();
    MaybePreempt();
    Signal signal{core.Completion(pipe), SetterAt(core, name, pipe)};
    signal.meeting = NewMeeting();
    signal.setters = 1;
    if (settings.records) signal.arrival = core.recording.Arrive(pipe, signal.meeting);
    if (mode == CUBE_AND_ONE_VECTOR)
    {
        // The cube core numbers its second vector core's flags from 16.
        if (core.IsCube()) return Deliver(*core.partners.at(id / CORE_FLAG_IDS), id % CORE_FLAG_IDS, signal);
        return Deliver(*core.partners[0], id + CORE_FLAG_IDS * core.place.subBlockIdx, signal);
    }
    core.coreFlags[id].offered[mode].push_back(signal);
    if (mode == ALL_OF_A_KIND) return Gather(CoresLike(core), mode, id, CoresLike(core));
    if (core.IsCube()) return Gather({&core}, mode, id, core.partners);
    const std::vector<Core *> &pair = core.partners[0]->partners;
    Gather(pair, mode, id, mode == VECTOR_PAIR ? pair : core.partners);
}

void WaitCoreFlag(const char *name, pipe_t pipe, int id)
{
    Core &core = Running();
    CoreFlag &flag = core.coreFlags[id];
    Step();
    if (flag.arrived.empty())
    {
        bool reserved = strcmp(name, "CrossCoreWaitFlag") != 0;
        Block(Here(name, pipe), reserved ? "waits for the rank's other cores" : Format("waits for flag %d", id), false,
              [&flag] { return !flag.arrived.empty(); });
    }
    if (flag.arrived.front().inherited)
    {
        Report(Severity::WARNING, "flag-left-set",
               "a wait passes at once, on a cross-core flag that an earlier launch left set",
               {{Here(name, pipe), Format("takes flag %d", id), ""}, {flag.arrived.front().setter, "set it", ""}});
    }
    flag.waits.push_back(++core.pipes[PIPE_S].issued);
    core.ScalarClock().Finish(PIPE_S, flag.waits.back());
    Clock &clock = core.Issue(pipe).clock;
    uint64_t start = clock.ticks;
    const Signal &signal = flag.arrived.front();
    clock.Join(signal.clock);
    if (settings.records) core.recording.Await(events::MeetingKind::CORES, pipe, signal.meeting, signal.setters);
    flag.arrived.erase(flag.arrived.begin());
    Trace(core.AgentOf(pipe), name, start, clock.ticks);
}

void SyncCoresAs(const char *name, bool vectorOnly)
{
    Core &core = Running();
    core.DrainAll();
    if (settings.records) core.recording.Mark(events::Kind::DRAIN_ALL);
    auto meet = [&](int flag)
    {
        SetCoreFlag(name, ALL_OF_A_KIND, PIPE_S, flag);
        WaitCoreFlag(name, PIPE_S, flag);
    };
    if (vectorOnly || core.partners.empty())
    {
        if (!core.IsCube() || !vectorOnly) meet(core.IsCube() ? ALL_CUBES : ALL_VECTORS);
    }
    else if (core.IsCube())
    {
        WaitCoreFlag(name, PIPE_S, VECTORS_TO_CUBE);
        meet(ALL_CUBES);
        SetCoreFlag(name, CUBE_AND_BOTH_VECTORS, PIPE_S, CUBE_TO_VECTORS);
    }
    else
    {
        SetCoreFlag(name, CUBE_AND_BOTH_VECTORS, PIPE_S, VECTORS_TO_CUBE);
        WaitCoreFlag(name, PIPE_S, CUBE_TO_VECTORS);
    }
}

/// SHMEM has SyncAll to join a rank's cores only in a mixed kernel. Its own way waits for no pipe.
void SyncCoresForShmem(const char *name, bool vectorOnly)
{
    if (!IsVectorOnlyKernel()) return SyncCoresAs(name, vectorOnly);
    if (size_t cores = CoresLike(Running()).size(); cores > ACLSHMEM_MAX_AIV_PER_NPU)
    {
        Fault("in a kernel for vector cores alone, %s has room for %d cores, and the launch has %zu", name,
              ACLSHMEM_MAX_AIV_PER_NPU, cores);
    }
    SetCoreFlag(name, ALL_OF_A_KIND, PIPE_S, IN_SOFTWARE);
    WaitCoreFlag(name, PIPE_S, IN_SOFTWARE);
}

}  // namespace

void SetPipeFlag(pipe_t from, pipe_t to, int id)
{
    Core &core = Running();
    Step();
    auto earlier = FindPipeFlag(core, from, to, id);
    if (settings.records) core.recording.Flag(events::Kind::SET_FLAG, from, from, to, id);
    PipeFlag flag{PipeIndex(from), PipeIndex(to), id, {}};
    if (!settings.dry) flag.signal = {core.Completion(from), SetterAt(core, "SetFlag", from)};
    if (earlier != core.pipeFlags.end() && settings.checks)
    {
        std::string name = PipeFlagName(flag.from, flag.to, id);
        Report(Severity::ERROR, "flag-overflow", "a pipe flag holds one bit, and is set twice with no wait between",
               {{flag.signal.setter, "sets " + name + " again", ""}, {earlier->signal.setter, "set " + name, ""}});
    }
    core.pipeFlags.push_back(std::move(flag));
}

void WaitPipeFlag(pipe_t from, pipe_t to, int id)
{
    Core &core = Running();
    auto flag = FindPipeFlag(core, from, to, id);
    if (flag == core.pipeFlags.end())
    {
        std::string verb = "waits for " + PipeFlagName(PipeIndex(from), PipeIndex(to), id) + ", which is not set";
        Fail("deadlock", "a pipe waits for ever", {{Here("WaitFlag", to), verb, ""}});
    }
    if (settings.records) core.recording.Flag(events::Kind::WAIT_FLAG, to, from, to, id);
    if (!settings.dry) core.Issue(to).clock.Join(flag->signal.clock);
    core.pipeFlags.erase(flag);
}

void DrainPipe(pipe_t pipe)
{
    Core &core = Running();
    if (pipe == PIPE_S) Fault("PipeBarrier does not support PIPE_S: remove it, since the scalar unit runs in order");
    Step();
    if (settings.records)
        core.recording.Mark(pipe == PIPE_ALL ? events::Kind::DRAIN_ALL : events::Kind::DRAIN_PIPE, pipe);
    if (settings.dry) return;
    if (pipe == PIPE_ALL) return core.DrainAll();
    Pipe &drained = core.Issue(pipe);
    drained.clock.Finish(PipeIndex(pipe), drained.issued);
}

void SetCrossCoreFlag(int mode, pipe_t pipe, int id)
{
    CheckCoreFlag(Running(), mode, id);
    if (pipe == PIPE_ALL || (pipe == PIPE_S && mode != CUBE_AND_ONE_VECTOR))
    {
        Fault("CrossCoreSetFlag does not support %s in mode %d: name the pipe whose work the other core waits for",
              pipe == PIPE_S ? "PIPE_S" : "PIPE_ALL", mode);
    }
    SetCoreFlag("CrossCoreSetFlag", mode, pipe, id);
}

void WaitCrossCoreFlag(int mode, pipe_t pipe, int id)
{
    CheckCoreFlag(Running(), mode, id);
    // Atlas A2 ignores the pipe: it stops issuing instructions altogether.
    WaitCoreFlag("CrossCoreWaitFlag", CurrentArch() == Arch::ATLAS_A2 || pipe == PIPE_ALL ? PIPE_S : pipe, id);
}

void SyncCores(bool vectorOnly) { SyncCoresAs("SyncAll", vectorOnly); }

void SyncRanks(bool vectorOnly)
{
    const char *name = vectorOnly ? "aclshmemx_barrier_all_vec" : "aclshmem_barrier_all";
    SyncCoresForShmem(name, vectorOnly);
    if (!running->IsCube() && running->place.blockIdx == 0)
    {
        ++counters.barriers;
        uint64_t start = running->ScalarClock().ticks;
        MeetRanks(world.shared->deviceBarrier, Here(name));
        if (settings.records)
        {
            uint64_t meeting = RankBarrierMeeting(world.shared->deviceBarrier.arrivals[world.rank]);
            running->recording.Arrive(PIPE_S, meeting);
            running->recording.Await(events::MeetingKind::RANKS, PIPE_S, meeting, world.Running());
        }
        Trace(running->AgentOf(PIPE_S), name, start, ++running->ScalarClock().ticks);
    }
    SyncCoresForShmem(name, vectorOnly);
}

void MeetRanks(RankBarrier &barrier, const Actor &where)
{
    TakeTurn();
    NoteProgress();
    uint64_t round = ++barrier.arrivals[world.rank];
    if (settings.alone) return;
    running->ScalarClock().AddTo(barrier.clocks[round % 2]);
    auto firstAbsent = [&barrier, round]
    {
        int rank = 0;
        while (rank < world.ranks && barrier.arrivals[rank] >= round) ++rank;
        return rank;
    };
    for (int rank; (rank = firstAbsent()) < world.ranks;)
    {
        Block(where, Format("waits for rank %d", rank), true, [&] { return firstAbsent() != rank; });
    }
    running->ScalarClock().Join(barrier.clocks[round % 2], world.ranks);
}

void ReportLeftovers(Core &core)
{
    for (const PipeFlag &flag : core.pipeFlags)
    {
        Report(Severity::ERROR, "flag-left-set", "the kernel ends with a pipe flag set, which the next one inherits",
               {{flag.signal.setter, "set " + PipeFlagName(flag.from, flag.to, flag.id), ""}});
    }
    for (size_t id = 0; id < core.coreFlags.size(); ++id)
    {
        CoreFlag &flag = core.coreFlags[id];
        for (std::vector<Signal> *signals : {&flag.arrived, &flag.offered[0], &flag.offered[1], &flag.offered[2]})
        {
            if (signals->empty()) continue;
            for (Signal &signal : *signals) signal.inherited = true;
            Report(Severity::WARNING, "flag-left-set",
                   "the kernel ends with a cross-core flag that nobody waited for. It stays set, so the next launch's "
                   "wait for it passes too early",
                   {{signals->front().setter, Format("set flag %zu", id), ""}});
        }
    }
    if (core.atomicMode.op != AtomicOp::NONE)
    {
        Report(Severity::ERROR, "atomic-left-on", "the kernel ends in atomic mode, which the next one inherits",
               {{core.atomicSetter, "was turned on", ""}});
    }
}

}  // namespace coc::sim
