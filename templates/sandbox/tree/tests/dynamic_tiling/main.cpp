/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#include <ctime>
#include <fstream>

#include "op.h"
#include "rank_session.h"

namespace
{

// The positions are those of a real checkout's harness, which also takes its shapes from the table alone.
enum Argument
{
    ABBREVIATION = 1,
    DTYPE,
    RANKS,
    RANK,
    ADDRESS,
    FIRST_ROW = 9,
    ROWS,
    HARNESS_FOLDER,
    SHAPE_TABLE,
    WARM_UPS,
    CYCLES,
    DEVICES,
    DATA_FOLDER
};

std::vector<CocTilingParams> ReadShapes(const char *path, uint32_t first, uint32_t rows, CocTilingParams shape)
{
    std::vector<CocTilingParams> shapes;
    std::ifstream table(path);
    uint32_t row = 0;
    for (std::string line; shapes.size() < rows && std::getline(table, line);)
    {
        const int cells =
            std::sscanf(line.c_str(), "%u,%u,%u,%u,%u", &shape.m, &shape.k, &shape.n, &shape.transA, &shape.transB);
        if (cells == 5 && row++ >= first)
        {
            shapes.push_back(shape);
        }
    }
    return shapes;
}

// One row for each tiling, in launch order, so that a profiler's times can be matched to them.
void LogTilings(std::ostream &log, const std::string &name, const std::vector<CocTilingParams> &tilings)
{
    for (const CocTilingParams &t : tilings)
    {
        log << name << ',';
        for (uint32_t cell : {t.m, t.k, t.n, t.transA, t.transB, t.m0, t.commInterval, t.commTileM, t.commBlockM,
                              t.commNpuSplit, t.commDataSplit})
        {
            log << cell << ',';
        }
        log << std::endl;
    }
}

std::ofstream OpenTilingLog(const std::string &harness)
{
    char now[16];
    const std::time_t seconds = std::time(nullptr);
    std::strftime(now, sizeof(now), "%Y%m%d%H%M%S", std::localtime(&seconds));
    std::ofstream log(harness + "/output/tiling/tilingData_" + now + ".csv");
    log << "Op,M,K,N,Transpose A,Transpose "
           "B,M0,commInterval,commTileM,commBlockM,commNpuSplit,commDataSplit,Time(us)\n";
    return log;
}

}  // namespace

int main(int argc, char **argv)
{
    if (argc <= DEVICES)
    {
        ERROR_LOG("Too few arguments: start this through scripts/run.sh.");
        return 2;
    }
    const auto number = [&](Argument position) { return static_cast<uint32_t>(std::stoul(argv[position])); };
    const std::string data = argc > DATA_FOLDER ? argv[DATA_FOLDER] : "";
    const CocCommType commType = GetCommType(argv[ABBREVIATION]);
    const auto named = CommTypeOpNameMap.find(commType);
    const std::string name = named == CommTypeOpNameMap.end() ? "" : named->second;
    const auto op = OperatorRegistry::Instance().CreateOperator(name);
    if (!op)
    {
        ERROR_LOG("No operator is registered as %s.", argv[ABBREVIATION]);
        return 2;
    }

    aclshmemx_init_attr_t attributes;
    aclshmemx_uniqueid_t id;
    set_attr(number(RANK), number(RANKS), SHMEM_MALLOC_MAX_SIZE, argv[ADDRESS], &attributes, &id);
    RankSession session(number(RANK), attributes, argv[DEVICES]);
    std::ofstream log = number(RANK) == 0 ? OpenTilingLog(argv[HARNESS_FOLDER]) : std::ofstream();
    for (const auto &shape :
         ReadShapes(argv[SHAPE_TABLE], number(FIRST_ROW), number(ROWS), DefaultTiling(number(RANKS))))
    {
        std::vector<CocTilingParams> tilings;
        if (number(WARM_UPS) > 0)
        {
            GetTilings(tilings, shape, name, shape.rankSize);
        }
        else if (op->CheckCocTilingParams(shape.rankSize, shape))
        {
            tilings.push_back(shape);
        }
        const auto launch = KernelDispatcher::GetKernelFunc(op->GetActualKernelType(shape), CocDataType(number(DTYPE)));
        if (!launch || tilings.empty())
        {
            ERROR_LOG("%s does not take this %s.", name.c_str(), launch ? "shape" : "data type");
            return 1;
        }

        KernelParams tensors;
        op->AllocateDeviceSpace(tensors, shape, number(RANK), data);
        void *workspace = nullptr;
        if (const size_t bytes = op->GetWorkspaceSize(shape))
        {
            ACL_CHECK(aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        }
        const auto repeat = [&](CocTilingParams tiling, uint32_t times)
        {
            while (times-- > 0)
            {
                launch(session.stream, session.cores, session.fftsAddr, tensors, static_cast<uint8_t *>(workspace),
                       session.symmetric, tiling, shape.transA, shape.transB);
            }
            ACL_CHECK(aclrtSynchronizeStream(session.stream));
        };
        repeat(tilings.front(), number(WARM_UPS));
        for (const CocTilingParams &tiling : tilings)
        {
            repeat(tiling, number(CYCLES));
        }

        if (!data.empty())
        {
            op->WriteResultFile(tensors, shape, number(RANK), data);
        }
        LogTilings(log, name, tilings);
        FreeDeviceSpace(tensors);
        if (workspace)
        {
            ACL_CHECK(aclrtFree(workspace));
        }
    }
    return 0;
}
