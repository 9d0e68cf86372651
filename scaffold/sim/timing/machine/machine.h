// Runs the recorded cores in the order of time. Each pipe takes its instructions in order, and flags and meetings
// hold them back as they do on the chip.
#pragma once

#include <array>
#include <queue>
#include <unordered_map>

#include "../../runtime/events.h"
#include "memory_system.h"
#include "spans.h"

namespace coc::timing
{

using namespace sim::events;

struct RecordedCore
{
    int rank;
    CoreHeader header;
    const Word *words;
};

/// The rows of a core's timeline: its pipes, of which S shows the barriers between ranks, and then its use of links.
constexpr int LINK_ROW = LANES, ROWS = LANES + 1;

struct Core
{
    explicit Core(const RecordedCore &recorded, double start) : recorded(recorded), next(recorded.words)
    {
        free.fill(start);
        done.fill(start);
    }

    RecordedCore recorded;
    const Word *next;
    /// When each pipe can start its next instruction, and when all that it was given has taken effect.
    std::array<double, LANES> free, done;
    std::array<double, FLAGS> flags{};
    bool unitFlag = false;
    double lastProductStart = 0, resultTaken = 0;
    double cubeCycles = 0;
    /// Exact, for the sums; and coarse enough to draw.
    Spans multiplying{1, SIZE_MAX}, communicating{1, SIZE_MAX};
    std::vector<Spans> rows;
};

class Machine
{
   public:
    Machine(const Costs &costs, MemorySystem &memory, int shownRank, bool draws)
        : costs_(costs), memory_(memory), shownRank_(shownRank), draws_(draws)
    {
    }

    /// Runs one launch of all ranks, after those before it.
    void Launch(const std::vector<RecordedCore> &recorded)
    {
        now += costs_.launch;
        size_t first = cores.size();
        for (const RecordedCore &each : recorded)
        {
            ready_.push({now, cores.size()});
            Core &core = cores.emplace_back(each, now);
            if (draws_ && each.rank == shownRank_) core.rows.assign(ROWS, Spans(50, 400));
        }
        while (!ready_.empty())
        {
            size_t index = ready_.top().second;
            ready_.pop();
            Advance(index);
        }
        for (size_t index = first; index < cores.size(); ++index)
        {
            Core &core = cores[index];
            if (core.next != End(core)) throw std::runtime_error("a core waits for something that was not recorded");
            now = std::max(now, *std::max_element(core.done.begin(), core.done.end()));
        }
    }

    double now = 0;
    int barriers = 0;
    std::vector<Core> cores;

   private:
    /// A core may get this far ahead of the others before it lets them catch up.
    static constexpr double LEAD_NS = 500;
    /// Pauses as short as this count as work, when the overlap of communication and multiplication is summed.
    static constexpr double SHORT_PAUSE_NS = 200;

    struct Meeting
    {
        int arrivals = 0;
        double time = 0;
        std::vector<size_t> waiting;
    };

    static const Word *End(const Core &core) { return core.recorded.words + core.recorded.header.words; }

    static double StartOn(const Core &core, int pipe) { return std::max(core.free[pipe], core.free[S]); }

    static double Completion(const Core &core, int pipe) { return std::max(core.done[pipe], core.free[S]); }

    static void HoldUntil(Core &core, int pipe, double time)
    {
        core.free[pipe] = std::max(core.free[pipe], time);
        core.done[pipe] = std::max(core.done[pipe], time);
    }

    static void Draw(Core &core, int row, double start, double end)
    {
        if (!core.rows.empty()) core.rows[row].Add({start, end});
    }

    static void Occupy(Core &core, int pipe, double start, double end, double done)
    {
        core.free[pipe] = pipe == S ? done : end;
        core.done[pipe] = std::max(core.done[pipe], done);
        // On a vector core, MTE1 stands for the queues of RDMA and UDMA, which show as links.
        if (pipe != S && (pipe != MTE1 || core.recorded.header.isCube)) Draw(core, pipe, start, end);
    }

    /// Runs a core until it has to wait for another, or would use shared bandwidth too far ahead of them.
    void Advance(size_t index)
    {
        Core &core = cores[index];
        for (const Word *end = End(core); core.next < end; ++core.next)
        {
            const Event event = core.next->event;
            const double start = StartOn(core, event.pipe);
            switch (event.kind)
            {
                case Kind::READ:
                case Kind::WRITE:
                case Kind::ATOMIC:
                    if (!ready_.empty() && start > ready_.top().first + LEAD_NS) return ready_.push({start, index});
                    Transfer(core, event, start);
                    core.next += 2;
                    break;
                case Kind::AWAIT:
                    if (!Await(index, event)) return;
                    ++core.next;
                    break;
                case Kind::ARRIVE:
                    Arrive((++core.next)->number, Completion(core, event.pipe));
                    break;
                case Kind::SET_FLAG:
                    core.flags[event.detail] = Completion(core, event.pipe) + costs_.flag;
                    break;
                case Kind::WAIT_FLAG:
                    HoldUntil(core, event.pipe, core.flags[event.detail]);
                    break;
                case Kind::DRAIN_PIPE:
                    HoldUntil(core, event.pipe, core.done[event.pipe]);
                    break;
                case Kind::DRAIN_ALL:
                    HoldUntil(core, S, *std::max_element(core.done.begin(), core.done.end()));
                    break;
                case Kind::UNIT_FLAG:
                    core.unitFlag = true;
                    continue;
                default:
                    Work(core, event, start);
                    core.free[S] += (event.detail - 1) * costs_.issue;
            }
            core.free[S] += costs_.issue;
        }
    }

    void Work(Core &core, const Event &event, double start)
    {
        if (event.kind == Kind::CUBE) return Multiply(core, event, start);
        double perUnit = event.kind == Kind::LOAD_L0A   ? costs_.l0aByte
                         : event.kind == Kind::LOAD_L0B ? costs_.l0bByte
                         : event.kind == Kind::SCALAR   ? costs_.scalarAccess
                                                        : costs_.cycle;
        double end = start + event.detail * costs_.instruction + event.amount * perUnit;
        Occupy(core, event.pipe, start, end, end + (event.kind == Kind::VECTOR ? costs_.vectorLatency : 0));
    }

    void Multiply(Core &core, const Event &event, double start)
    {
        double end = start + event.detail * costs_.productStart + event.amount * costs_.cycle;
        // It follows the Fixpipe through L0C, and cannot overtake it.
        if (std::exchange(core.unitFlag, false)) end = std::max(end, core.resultTaken);
        core.lastProductStart = start;
        core.cubeCycles += event.amount;
        Occupy(core, M, start, end, end);
        if (core.recorded.rank == shownRank_) core.multiplying.Add({start, end + SHORT_PAUSE_NS});
    }

    void Transfer(Core &core, const Event &event, double start)
    {
        const bool followsCube = std::exchange(core.unitFlag, false);
        if (followsCube) start = std::max(start, core.lastProductStart);
        const Rows rows = core.next[2].rows;
        const Copy copy{{core.next[1].number, event.amount, rows.count, rows.stride},
                        core.recorded.rank,
                        event.detail,
                        core.recorded.header.isCube != 0,
                        event.kind != Kind::READ,
                        event.kind == Kind::ATOMIC};
        auto [end, done] = memory_.Run(copy, start);
        if (followsCube)
        {
            done += std::max(0.0, core.done[M] - end);
            core.resultTaken = end = std::max(end, core.done[M]);
        }
        Occupy(core, event.pipe, start, end, done);
        if (copy.owner == copy.rank || copy.rank != shownRank_) return;
        core.communicating.Add({start, done});
        Draw(core, LINK_ROW, start, done);
    }

    void Arrive(uint64_t name, double time)
    {
        Meeting &meeting = meetings_[name];
        ++meeting.arrivals;
        meeting.time = std::max(meeting.time, time);
        auto canGoOn = [&](size_t index)
        {
            if (meeting.arrivals < cores[index].next->event.detail) return false;
            ready_.push({meeting.time, index});
            return true;
        };
        auto &waiting = meeting.waiting;
        waiting.erase(std::remove_if(waiting.begin(), waiting.end(), canGoOn), waiting.end());
    }

    bool Await(size_t index, const Event &event)
    {
        Core &core = cores[index];
        Meeting &meeting = meetings_[core.next[1].number];
        if (meeting.arrivals < event.detail)
        {
            meeting.waiting.push_back(index);
            return false;
        }
        const auto kind = static_cast<MeetingKind>(event.amount);
        const double latency = kind == MeetingKind::CORES   ? costs_.coreFlag
                               : kind == MeetingKind::RANKS ? costs_.rankBarrier
                                                            : 0;
        if (kind == MeetingKind::RANKS && core.recorded.rank == shownRank_)
        {
            ++barriers;
            Draw(core, S, core.free[S], meeting.time + latency);
        }
        HoldUntil(core, event.pipe, meeting.time + latency);
        return true;
    }

    using Turn = std::pair<double, size_t>;

    const Costs &costs_;
    MemorySystem &memory_;
    const int shownRank_;
    const bool draws_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready_;
    std::unordered_map<uint64_t, Meeting> meetings_;
};

}  // namespace coc::timing
