// One rank of `coc-scaffold verify`. It reaches an operator as the dynamic-tiling harness does, through the checkout's
// own registries, and serves one request per line of standard input:
//
//   run ZEROED POISON_BYTES GUARD_BYTES JOB_COUNT
//       (DTYPE <problem> <tiling> LAUNCHES DATA_DIR OUTPUT_COUNT (SLOT BYTES)...)...
//   once DTYPE <problem> <tiling> DATA_DIR TABLE_COUNT (SLOT LENGTH VALUE...)...
//   check COUNT (RANKS <problem> <tiling>)...
//   search <problem>
//
// Each gets one line on REPLY_FD, because operators print to standard output: "ok ...", "refused" or "unwired ...".

#include <acl/acl.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

// clang-format off
// The harness's headers do not include what they use, so their order matters.
#include "info.h"
#include "operator_registry.h"
#include "launch_map.h"
#include "operator_host.h"
#include "tiling.h"
// clang-format on

namespace coc_verify
{

constexpr int NAN_BYTE = 0xFF;  // All ones is a NaN in every floating-point format.

struct Rank
{
    std::string abbreviation;
    uint32_t count = 0;
    uint32_t index = 0;
    aclrtStream stream = nullptr;
};

struct Output
{
    uint32_t slot = 0;  // 0 is ptrC, and 1 onwards are the custom pointers.
    size_t bytes = 0;
};

// One problem, with tensors of its own.
struct Job
{
    int dataType = 0;
    CocTilingParams tiling;
    int launches = 0;
    std::string dataDir;
    std::vector<Output> outputs;
    KernelFuncPtr launcher = nullptr;
    KernelParams params;
};

// Jobs that follow one another on one symmetric buffer and one workspace.
struct Case
{
    bool zeroed = true;  // Whether the symmetric buffer starts cleared, as the harness has it.
    size_t poisonBytes = 0;
    size_t guardBytes = 0;  // The stages should end here, and as many bytes after them are watched.
    std::vector<Job> jobs;
};

// The checkout's ACL_CHECK only prints, and a rank that carried on would hang the others.
void Require(bool succeeded, const char *what)
{
    if (!succeeded)
    {
        std::cout.flush();
        std::cerr << what << " failed" << std::endl;
        std::_Exit(EXIT_FAILURE);
    }
}

#define REQUIRE_ZERO(call) Require((call) == 0, #call)

CocTilingParams ReadProblem(std::istream &in, const Rank &rank)
{
    CocTilingParams tiling;
    in >> tiling.m >> tiling.n >> tiling.k >> tiling.transA >> tiling.transB >> tiling.expertNum;
    tiling.rankSize = rank.count;
    tiling.epSize = rank.count;
    return tiling;
}

CocTilingParams ReadTiling(std::istream &in, const Rank &rank)
{
    CocTilingParams t = ReadProblem(in, rank);
    in >> t.m0 >> t.n0 >> t.k0 >> t.commInterval >> t.commTileM >> t.commBlockM >> t.commNpuSplit >> t.commDataSplit;
    return t;
}

Case ReadCase(std::istream &in, const Rank &rank)
{
    Case test;
    size_t jobCount = 0;
    in >> test.zeroed >> test.poisonBytes >> test.guardBytes >> jobCount;
    test.jobs = std::vector<Job>(jobCount);
    for (Job &job : test.jobs)
    {
        in >> job.dataType;
        job.tiling = ReadTiling(in, rank);
        size_t outputCount = 0;
        in >> job.launches >> job.dataDir >> outputCount;
        job.outputs.resize(outputCount);
        for (Output &output : job.outputs)
        {
            in >> output.slot >> output.bytes;
        }
    }
    Require(!in.fail(), "Reading the request");
    return test;
}

uint8_t *Address(const KernelParams &params, uint32_t slot)
{
    Require(slot <= params.customCount, "Finding a tensor among the operator's KernelParams");
    return slot == 0 ? params.ptrC : params.customPtrs[slot - 1];
}

void Poison(void *device, size_t bytes)
{
    if (bytes > 0)
    {
        REQUIRE_ZERO(aclrtMemset(device, bytes, NAN_BYTE, bytes));
    }
}

std::vector<char> Download(const uint8_t *device, size_t bytes)
{
    std::vector<char> host(bytes);
    if (bytes > 0)
    {
        REQUIRE_ZERO(aclrtMemcpy(host.data(), bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    }
    return host;
}

void Dump(const uint8_t *device, size_t bytes, const std::string &path)
{
    std::ofstream file(path, std::ios::binary);
    file.write(Download(device, bytes).data(), bytes).flush();
    Require(file.good(), "Writing an output");
}

// In older checkouts a launch function takes no core count, and the harness cannot ask for one.
template <class... Rest>
void Launch(KernelFuncPtr launcher, aclrtStream stream, Rest &...rest)
{
#ifdef COC_VERIFY_FIXED_CORE_COUNT
    launcher(stream, shmemx_get_ffts_config(), rest...);
#else
    uint32_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
    launcher(stream, cores, shmemx_get_ffts_config(), rest...);
#endif
}

// As in the harness, nothing on the host keeps a fast rank from starting again while a slow one is still at work.
void RunJob(Job &job, const Rank &rank, uint8_t *workspace, uint8_t *symmetric)
{
    for (int launch = 0; launch < job.launches; ++launch)
    {
        for (const Output &output : job.outputs)
        {
            Poison(Address(job.params, output.slot), output.bytes);
        }
        CocTilingParams &tiling = job.tiling;
        Launch(job.launcher, rank.stream, job.params, workspace, symmetric, tiling, tiling.transA, tiling.transB);
        REQUIRE_ZERO(aclrtSynchronizeStream(rank.stream));
        for (const Output &output : job.outputs)
        {
            std::ostringstream path;
            path << job.dataDir << "/launch" << launch << "_rank" << rank.index << "_slot" << output.slot << ".bin";
            Dump(Address(job.params, output.slot), output.bytes, path.str());
        }
    }
}

// Finds the job's launch function. Returns the reply if the job cannot run, and otherwise nothing.
std::string Admit(CatccosOperator &op, const Rank &rank, Job &job)
{
    if (!op.CheckCocTilingParams(rank.count, job.tiling))
    {
        return "refused";
    }
    auto dataType = static_cast<CocDataType>(job.dataType);
    job.launcher = KernelDispatcher::GetKernelFunc(op.GetActualKernelType(job.tiling), dataType);
    if (job.launcher == nullptr)
    {
        return "unwired No REGISTER_KERNEL_FUNC matches GetActualKernelType and this dtype: the harness would crash.";
    }
    return "";
}

uint8_t *AllocateWorkspace(size_t bytes)
{
    void *workspace = nullptr;
    if (bytes > 0)
    {
        REQUIRE_ZERO(aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    return static_cast<uint8_t *>(workspace);
}

// After "ok" comes the number of tensors in the operator's KernelParams, and "overran" if the guard was written.
std::string Run(CatccosOperator &op, const Rank &rank, Case test)
{
    for (Job &job : test.jobs)
    {
        if (std::string objection = Admit(op, rank, job); !objection.empty())
        {
            return objection;
        }
    }

    size_t workspaceBytes = 0;
    for (Job &job : test.jobs)
    {
        op.AllocateDeviceSpace(job.params, job.tiling, rank.index, job.dataDir);
        workspaceBytes = std::max<size_t>(workspaceBytes, op.GetWorkspaceSize(job.tiling));
    }
    uint8_t *workspace = AllocateWorkspace(workspaceBytes);
    void *heap = test.zeroed ? aclshmem_calloc(1, SHMEM_BUFF_BYTES) : shmem_malloc(SHMEM_BUFF_BYTES);
    auto *symmetric = static_cast<uint8_t *>(heap);
    Require(symmetric != nullptr, "Allocating the symmetric buffer");
    Poison(symmetric, test.poisonBytes);
    Poison(symmetric + test.guardBytes, test.guardBytes);
    aclshmem_barrier_all();  // No peer may write here before the poison is down.

    for (Job &job : test.jobs)
    {
        RunJob(job, rank, workspace, symmetric);
    }

    aclshmem_barrier_all();  // No peer may still be reading what is freed next.
    const size_t tensors = 3 + test.jobs.back().params.customCount;
    const std::vector<char> guard = Download(symmetric + test.guardBytes, test.guardBytes);
    const bool overran = guard != std::vector<char>(test.guardBytes, static_cast<char>(NAN_BYTE));
    shmem_free(symmetric);
    for (Job &job : test.jobs)
    {
        FreeDeviceSpace(job.params);
    }
    if (workspace != nullptr)
    {
        REQUIRE_ZERO(aclrtFree(workspace));
    }
    return "ok " + std::to_string(tensors) + (overran ? " overran" : "");
}

// Replaces some tensors with tables of int32. The request has each table's values for all ranks, rank by rank.
void UploadTables(std::istream &in, const Rank &rank, const KernelParams &params)
{
    size_t count = 0;
    for (in >> count; count > 0; --count)
    {
        uint32_t slot = 0;
        size_t length = 0;
        in >> slot >> length;
        std::vector<int32_t> values(length * rank.count);
        for (int32_t &value : values)
        {
            in >> value;
        }
        const size_t bytes = length * sizeof(int32_t);
        const auto *own = reinterpret_cast<const uint8_t *>(&values[rank.index * length]);
        // A run without arithmetic skips any larger copy.
        constexpr size_t MOST_BYTES = size_t{1} << 20;
        for (size_t done = 0; done < bytes; done += MOST_BYTES)
        {
            const size_t piece = std::min(bytes - done, MOST_BYTES);
            uint8_t *device = Address(params, slot) + done;
            REQUIRE_ZERO(aclrtMemcpy(device, piece, own + done, piece, ACL_MEMCPY_HOST_TO_DEVICE));
        }
    }
    Require(!in.fail(), "Reading the request");
}

// One launch, which is the last thing that the process does. A DATA_DIR of - asks for the performance test's constants.
std::string Once(CatccosOperator &op, const Rank &rank, std::istream &in)
{
    Job job;
    in >> job.dataType;
    job.tiling = ReadTiling(in, rank);
    job.launches = 1;
    in >> job.dataDir;
    if (std::string objection = Admit(op, rank, job); !objection.empty())
    {
        return objection;
    }
    op.AllocateDeviceSpace(job.params, job.tiling, rank.index, job.dataDir == "-" ? "" : job.dataDir);
    UploadTables(in, rank, job.params);
    auto *symmetric = static_cast<uint8_t *>(aclshmem_calloc(1, SHMEM_BUFF_BYTES));
    Require(symmetric != nullptr, "Allocating the symmetric buffer");
    RunJob(job, rank, AllocateWorkspace(op.GetWorkspaceSize(job.tiling)), symmetric);
    return "ok";
}

// The tilings that the harness's performance test would try, in the order that ReadTiling takes their fields.
std::string Search(const std::string &operatorName, const Rank &rank, CocTilingParams problem)
{
    std::vector<CocTilingParams> tilings;
    GetTilings(tilings, problem, operatorName, rank.count);
    std::ostringstream reply;
    reply << "ok";
    for (const CocTilingParams &t : tilings)
    {
        reply << ' ' << t.m0 << ',' << t.n0 << ',' << t.k0 << ',' << t.commInterval << ',' << t.commTileM << ','
              << t.commBlockM << ',' << t.commNpuSplit << ',' << t.commDataSplit;
    }
    return reply.str();
}

// One digit for each tiling: 1 if the operator accepts it.
std::string Check(CatccosOperator &op, std::istream &in)
{
    std::string reply = "ok ";
    size_t count = 0;
    for (in >> count; count > 0; --count)
    {
        Rank supposed;
        in >> supposed.count;
        CocTilingParams tiling = ReadTiling(in, supposed);
        Require(!in.fail(), "Reading the request");
        reply += op.CheckCocTilingParams(supposed.count, tiling) ? '1' : '0';
    }
    return reply;
}

std::string Serve(const std::string &request, const Rank &rank)
{
    auto type = CommTypeMap.find(rank.abbreviation);
    if (type == CommTypeMap.end())
    {
        return "unwired CommTypeMap has no entry for \"" + rank.abbreviation + "\".";
    }
    auto name = CommTypeOpNameMap.find(type->second);
    if (name == CommTypeOpNameMap.end())
    {
        return "unwired CommTypeOpNameMap has no entry for the type of \"" + rank.abbreviation + "\".";
    }
    auto op = OperatorRegistry::Instance().CreateOperator(name->second);
    if (!op)
    {
        return "unwired operator_host.h includes no header with REGISTER_OPERATOR(\"" + name->second + "\", ...).";
    }

    std::istringstream in(request);
    std::string verb;
    in >> verb;
    if (verb == "check")
    {
        return Check(*op, in);
    }
    if (verb == "once")
    {
        return Once(*op, rank, in);
    }
    return verb == "search" ? Search(name->second, rank, ReadProblem(in, rank)) : Run(*op, rank, ReadCase(in, rank));
}

int Main(int argc, char **argv)
{
    if (argc != 7)
    {
        std::cerr << "Usage: " << argv[0] << " ABBREVIATION RANK_COUNT RANK ADDRESS DEVICE REPLY_FD\n";
        return EXIT_FAILURE;
    }
    Rank rank;
    rank.abbreviation = argv[1];
    rank.count = std::atoi(argv[2]);
    rank.index = std::atoi(argv[3]);
    const char *address = argv[4];
    int device = std::atoi(argv[5]);
    int replyFd = std::atoi(argv[6]);

    REQUIRE_ZERO(aclInit(nullptr));
    REQUIRE_ZERO(aclrtSetDevice(device));
    REQUIRE_ZERO(aclrtCreateStream(&rank.stream));
    aclshmemx_init_attr_t attributes;
    aclshmemx_uniqueid_t uniqueId;
    REQUIRE_ZERO(set_attr(rank.index, rank.count, SHMEM_MALLOC_MAX_SIZE, address, &attributes, &uniqueId));
#ifdef COC_VERIFY_ENGINE  // The one that the harness's main.cpp chooses for this operator.
    attributes.option_attr.data_op_engine_type = COC_VERIFY_ENGINE;
#endif
    REQUIRE_ZERO(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes));

    for (std::string request; std::getline(std::cin, request);)
    {
        std::string reply = Serve(request, rank);
        std::cout.flush();
        Require(dprintf(replyFd, "%s\n", reply.c_str()) > 0, "Replying");
    }

    REQUIRE_ZERO(aclshmem_finalize());
    REQUIRE_ZERO(aclrtDestroyStream(rank.stream));
    REQUIRE_ZERO(aclrtResetDevice(device));
    REQUIRE_ZERO(aclFinalize());
    return EXIT_SUCCESS;
}

}  // namespace coc_verify

int main(int argc, char **argv) { return coc_verify::Main(argc, argv); }
