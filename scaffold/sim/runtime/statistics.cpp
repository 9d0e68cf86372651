#include "statistics.h"

#include "cores.h"
#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

struct Span
{
    const char *name;
    uint64_t start, end;
};

std::vector<Span> *const traceRows = new std::vector<Span>[AGENTS_PER_RANK];

}  // namespace

Counters counters;

void Trace(Agent agent, const char *name, uint64_t start, uint64_t end)
{
    if (!settings.trace || start == end || agent.Slot() >= HOST_SLOT) return;
    std::vector<Span> &row = traceRows[agent.id % AGENTS_PER_RANK];
    if (!row.empty() && row.back().name == name && row.back().end == start)
    {
        row.back().end = end;
    }
    else
    {
        row.push_back({name, start, end});
    }
}

void FlushTrace()
{
    if (!settings.trace) return;
    std::string lines;
    for (int row = 0; row < AGENTS_PER_RANK; ++row)
    {
        for (const Span &span : traceRows[row])
        {
            lines += Format(R"({"launch":%d,"rank":%d,"row":%d,"label":"%s %s","name":"%s","start":%lu,"ticks":%lu})",
                            LaunchIndex(), world.rank, row, CoreName(row / PIPES).c_str(), PipeName(row % PIPES),
                            span.name, span.start, span.end - span.start);
            lines += '\n';
        }
        traceRows[row].clear();
    }
    AppendToReport("trace", lines);
}

void FinishStatistics()
{
    std::string links;
    for (int from = 0; from < world.ranks; ++from)
    {
        for (int to = 0; to < world.ranks; ++to)
        {
            uint64_t bytes = counters.linkBytes[from][to];
            if (from != to && bytes) links += Format("%s[%d,%d,%lu]", links.empty() ? "" : ",", from, to, bytes);
        }
    }
    std::string record = Format(R"({"record":"launch","launch":%d,"rank":%d,"mmads":%lu,"barriers":%lu,)",
                                LaunchIndex(), world.rank, counters.mmads, counters.barriers);
    record += Format(R"("cube_read_bytes":%lu,"links":[%s]})", counters.cubeReadBytes, links.c_str());
    AppendToReport("report", record + '\n');
    counters = {};
    FlushTrace();
}

}  // namespace coc::sim
