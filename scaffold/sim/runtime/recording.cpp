#include "recording.h"

#include <cerrno>
#include <cstdio>
#include <map>
#include <string_view>

#include "cores.h"
#include "findings.h"
#include "world.h"

namespace coc::sim
{

using events::Kind;
using events::MeetingKind;

namespace
{

static_assert(events::V == PipeIndex(PIPE_V) && events::M == PipeIndex(PIPE_M) &&
              events::MTE1 == PipeIndex(PIPE_MTE1) && events::MTE2 == PipeIndex(PIPE_MTE2) &&
              events::MTE3 == PipeIndex(PIPE_MTE3) && events::FIX == PipeIndex(PIPE_FIX) && events::LANES == PIPES);

constexpr uint64_t RECORDED_LINE_BYTES = 64;
constexpr uint64_t VECTOR_REPEAT_BYTES = 256;

/// For 256 bytes of fp32. docs/timing-model.md has the source. Whatever is not listed takes one cycle.
uint32_t CyclesPerRepeat(const char *name)
{
    static const std::map<std::string_view, uint32_t> CYCLES = {{"Add", 2},
                                                                {"Sub", 2},
                                                                {"Mul", 2},
                                                                {"Max", 2},
                                                                {"Min", 2},
                                                                {"And", 2},
                                                                {"Or", 2},
                                                                {"Axpy", 2},
                                                                {"Exp", 2},
                                                                {"Ln", 2},
                                                                {"Sqrt", 2},
                                                                {"Select", 2},
                                                                {"Compare", 2},
                                                                {"Div", 4},
                                                                {"MulAddDst", 6},
                                                                {"Sort", 16},
                                                                {"MrgSort", 16},
                                                                {"Silu", 8},
                                                                {"Sigmoid", 9},
                                                                {"Tanh", 12},
                                                                {"Erf", 30},
                                                                {"ReduceSum", 3},
                                                                {"ReduceMax", 7},
                                                                {"WholeReduceSum", 3},
                                                                {"WholeReduceMax", 7},
                                                                {"ReduceMin", 7},
                                                                {"WholeReduceMin", 7}};
    static std::unordered_map<const char *, uint32_t> known;
    auto [entry, isNew] = known.try_emplace(name, 1);
    if (isNew && CYCLES.count(name)) entry->second = CYCLES.at(name);
    return entry->second;
}

/// The same on every rank for the same place in a symmetric heap.
uint64_t PlaceOf(const Buffer &buffer, uint64_t offset)
{
    return uint64_t(buffer.IsSymmetric() ? 0 : buffer.id.index) << 40 | offset;
}

uint64_t MeetingName(MeetingKind kind, uint64_t which, uint64_t nth)
{
    return Mix(Mix(which << 2 | uint64_t(kind)) + nth);
}

struct FlagLine
{
    uint64_t key;
    uint32_t &writes;
};

/// Lines of the symmetric heaps that hash alike share a count, which can only make a reader wait for too much.
FlagLine FlagLineAt(const Buffer &buffer, uint64_t offset)
{
    static std::unordered_map<uint64_t, uint32_t> own;
    uint64_t line = PlaceOf(buffer, offset) / RECORDED_LINE_BYTES;
    if (!buffer.IsSymmetric()) return {(line * MAX_RANKS + world.rank) << 1, own[line]};
    auto &counts = world.shared->flagWrites;
    uint64_t slot = Mix(line * MAX_RANKS + ~buffer.id.index) % counts.size();
    return {slot << 1 | 1, counts[slot]};
}

}  // namespace

void Recording::Push(Kind kind, pipe_t pipe, uint16_t detail, uint32_t amount)
{
    words_.push_back({{kind, uint8_t(PipeIndex(pipe)), detail, amount}});
}

void Recording::Add(Kind kind, pipe_t pipe, uint32_t amount)
{
    events::Event *last = openEnd_ && openEnd_ == words_.size() ? &words_.back().event : nullptr;
    if (last && last->kind == kind && last->pipe == PipeIndex(pipe) && last->detail < 256)
    {
        ++last->detail;
        last->amount += amount;
        return;
    }
    Push(kind, pipe, 1, amount);
    openEnd_ = words_.size();
}

void Recording::Work(const char *name, pipe_t pipe, Memory target, uint64_t bytes, uint32_t repeats)
{
    if (pipe == PIPE_S) return Add(Kind::SCALAR, pipe, 1);
    bool isLeft = target == Memory::L0A || target == Memory::L0A_MX;
    if (pipe != PIPE_V) return Add(isLeft ? Kind::LOAD_L0A : Kind::LOAD_L0B, pipe, bytes);
    if (!repeats) repeats = RoundUp(bytes, VECTOR_REPEAT_BYTES) / VECTOR_REPEAT_BYTES;
    Add(Kind::VECTOR, pipe, repeats * CyclesPerRepeat(name));
}

void Recording::Transfer(Kind kind, pipe_t pipe, const Buffer &buffer, const Extent &extent, bool mayBeFlag)
{
    uint64_t offset = extent.address - buffer.address;
    if (mayBeFlag && kind == Kind::READ)
    {
        bool changed = false;
        for (uint64_t run = 0; run < extent.count; ++run)
        {
            changed |= Observe(pipe, buffer, offset + run * extent.stride, extent.bytes);
        }
        // How often a core polls here is the simulator's doing. The model waits for the write instead.
        if (!polled_.insert(extent.address).second && !changed) return;
    }
    else if (!polled_.empty())
    {
        polled_ = {};
    }
    Push(kind, pipe, buffer.IsSymmetric() ? ~buffer.id.index : world.rank, extent.bytes);
    words_.emplace_back().number = PlaceOf(buffer, offset);
    words_.emplace_back().rows = {uint32_t(extent.count * extent.outerCount), uint32_t(extent.stride)};
    if (mayBeFlag && kind != Kind::READ) Publish(pipe, buffer, offset);
}

bool Recording::IsCached(uint64_t address) { return !cachedLines_.insert(address / RECORDED_LINE_BYTES).second; }

void Recording::FlushCache()
{
    if (!cachedLines_.empty()) cachedLines_ = {};
}

void Recording::FlushLine(const Buffer &buffer, uint64_t offset)
{
    cachedLines_.erase((buffer.address + offset) / RECORDED_LINE_BYTES);
    bool onPeer = buffer.IsSymmetric() && ~buffer.id.index != world.rank;
    Observe(PIPE_S, buffer, offset, 1);
    if (onPeer && polled_.insert(~(buffer.address + offset)).second) Publish(PIPE_S, buffer, offset);
}

void Recording::Publish(pipe_t pipe, const Buffer &buffer, uint64_t offset)
{
    FlagLine line = FlagLineAt(buffer, offset);
    Arrive(pipe, MeetingName(MeetingKind::FLAG_IN_GM, line.key, ++line.writes));
}

bool Recording::Observe(pipe_t pipe, const Buffer &buffer, uint64_t offset, uint64_t bytes)
{
    size_t before = words_.size();
    for (uint64_t at = offset - offset % RECORDED_LINE_BYTES; at < offset + bytes; at += RECORDED_LINE_BYTES)
    {
        FlagLine line = FlagLineAt(buffer, at);
        if (!line.writes) continue;
        for (uint32_t &seen = seen_[line.key]; seen < line.writes;)
        {
            Await(MeetingKind::FLAG_IN_GM, pipe, MeetingName(MeetingKind::FLAG_IN_GM, line.key, ++seen), 1);
        }
    }
    return words_.size() > before;
}

void Recording::Flag(Kind kind, pipe_t pipe, pipe_t from, pipe_t to, int id)
{
    Push(kind, pipe, (PipeIndex(from) * PIPES + PipeIndex(to)) * events::FLAG_IDS + id, 0);
}

size_t Recording::Arrive(pipe_t pipe, uint64_t name)
{
    Mark(Kind::ARRIVE, pipe);
    words_.emplace_back().number = name;
    return words_.size() - 1;
}

void Recording::Await(MeetingKind kind, pipe_t pipe, uint64_t name, int arrivals)
{
    Push(Kind::AWAIT, pipe, arrivals, uint32_t(kind));
    words_.emplace_back().number = name;
}

void RecordTransfer(Core &core, const Buffer &buffer, const Extent &extent, bool writes, bool atomic)
{
    InstructionState &op = core.instruction;
    // A queue's copy is timed by its side on the link.
    if (op.actor.agent.Peer() >= 0 && buffer.id.index != ~op.actor.agent.Peer()) return;
    if (op.cached && !writes && core.recording.IsCached(extent.address)) return;
    Kind kind = !writes ? Kind::READ : atomic ? Kind::ATOMIC : Kind::WRITE;
    uint64_t bytes = extent.bytes * extent.count * extent.outerCount;
    bool mayBeFlag = op.integers && bytes <= (writes ? MAX_FLAG_BYTES : MAX_TABLE_BYTES / 8);
    core.recording.Transfer(kind, op.pipe, buffer, extent, mayBeFlag);
    op.recorded = true;
}

uint64_t NewMeeting()
{
    static uint64_t meetings = 0;
    return MeetingName(MeetingKind::CORES, world.rank, ++meetings);
}

uint64_t RankBarrierMeeting(uint64_t round) { return MeetingName(MeetingKind::RANKS, 0, round); }

void SaveRecordings(const std::vector<Core *> &cores)
{
    std::string path = Format("%s/launch-%d-%d.events", settings.reportDir, LaunchIndex(), world.rank);
    FILE *file = fopen(path.c_str(), "wb");
    auto write = [&](const auto *data, size_t count)
    {
        if (file && fwrite(data, sizeof *data, count, file) == count && fflush(file) == 0) return;
        CannotRun(Format("cannot write %s: %s", path.c_str(), strerror(errno)));
    };
    events::Header header{uint32_t(LaunchIndex()), uint32_t(world.rank), uint32_t(world.ranks), uint32_t(cores.size())};
    write(&header, 1);
    for (const Core *core : cores)
    {
        events::CoreHeader own{core->IsCube(), uint32_t(core->place.blockIdx), core->recording.Words().size()};
        write(&own, 1);
    }
    for (Core *core : cores)
    {
        write(core->recording.Words().data(), core->recording.Words().size());
        core->recording = {};
    }
    fclose(file);
}

}  // namespace coc::sim
