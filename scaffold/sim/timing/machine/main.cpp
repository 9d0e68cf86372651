// Gives a recorded run its times, and prints them as JSON.
//
//   replay DRAWS COST=VALUE... -- FILE...
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <set>

#include "machine.h"

namespace coc::timing
{

struct Run
{
    std::map<uint32_t, std::vector<RecordedCore>> launches;
    std::set<int> recordedRanks;
    int ranks = 1;

    void Read(const std::string &path)
    {
        int file = open(path.c_str(), O_RDONLY);
        void *data = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
        if (data == MAP_FAILED) throw std::runtime_error("cannot read " + path);
        close(file);
        const auto *header = static_cast<const Header *>(data);
        const auto *cores = reinterpret_cast<const CoreHeader *>(header + 1);
        const auto *words = reinterpret_cast<const Word *>(cores + header->cores);
        for (const CoreHeader *core = cores; core < cores + header->cores; words += core++->words)
        {
            launches[header->launch].push_back({int(header->rank), *core, words});
        }
        recordedRanks.insert(header->rank);
        ranks = header->ranks;
    }
};

/// The busiest rank's products, spread evenly over its cube cores.
double CubeCycles(const std::vector<Core> &cores)
{
    std::map<int, double> cycles;
    uint32_t cubes = 1;
    for (const Core &core : cores)
    {
        cycles[core.recorded.rank] += core.cubeCycles;
        if (core.recorded.header.isCube) cubes = std::max(cubes, core.recorded.header.index + 1);
    }
    double most = 0;
    for (auto [rank, own] : cycles) most = std::max(most, own);
    return most / cubes;
}

void PrintSpans(const std::vector<Core> &cores)
{
    const char *separator = "";
    for (const Core &core : cores)
    {
        const RecordedCore &who = core.recorded;
        for (size_t row = 0; row < core.rows.size(); ++row)
        {
            for (Span span : core.rows[row].All())
            {
                printf("%s[%d,%u,%u,%zu,%.1f,%.1f]", std::exchange(separator, ","), who.rank, who.header.isCube,
                       who.header.index, row, span.start, span.end);
            }
        }
    }
}

void Print(const Costs &costs, const Machine &machine, const MemorySystem &memory)
{
    std::vector<Span> multiplying, communicating;
    for (const Core &core : machine.cores)
    {
        multiplying.insert(multiplying.end(), core.multiplying.All().begin(), core.multiplying.All().end());
        communicating.insert(communicating.end(), core.communicating.All().begin(), core.communicating.All().end());
    }
    double communication = Covered(communicating), multiplication = Covered(multiplying);
    multiplying.insert(multiplying.end(), communicating.begin(), communicating.end());
    double hidden = std::clamp(communication + multiplication - Covered(multiplying), 0.0, communication);
    printf(R"({"total":%.1f,"cube":%.1f,"link":%.1f,"memory":%.1f,"communication":%.1f,"hidden":%.1f,)", machine.now,
           CubeCycles(machine.cores) * costs.cycle, memory.LinkBound(), memory.HbmBound(), communication, hidden);
    printf(R"("barriers":%d,"spans":[)", machine.barriers);
    PrintSpans(machine.cores);
    printf("]}\n");
}

void Main(int argc, char **argv)
{
    std::map<std::string, double> given;
    int at = 2;
    for (const char *equals; at < argc && (equals = strchr(argv[at], '=')); ++at)
    {
        given[std::string(argv[at], equals - argv[at])] = atof(equals + 1);
    }
    const Costs costs(given);
    Run run;
    while (++at < argc) run.Read(argv[at]);
    if (run.launches.empty()) throw std::runtime_error("nothing was launched");

    MemorySystem memory(costs, run.ranks, run.recordedRanks.size() == 1);
    // The harness times a launch that follows others, so it finds in the cache whatever fits there.
    for (bool isWarm : {false, true})
    {
        Machine machine(costs, memory, *run.recordedRanks.begin(), atoi(argv[1]));
        for (const auto &[index, cores] : run.launches) machine.Launch(cores);
        if (isWarm || !memory.EverythingFits()) return Print(costs, machine, memory);
        memory.StartAgain();
    }
}

}  // namespace coc::timing

int main(int argc, char **argv)
{
    try
    {
        coc::timing::Main(argc, argv);
    }
    catch (const std::exception &error)
    {
        fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
