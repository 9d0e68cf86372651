// usage: program RANKS RANK ADDRESS SCENARIO FAULT LAUNCHES
// Prints the first of the output, then how many blocks ran, then how much memory the process holds.

#include <fstream>
#include <iostream>

#include "cache.h"
#include "faults.h"
#include "loops.h"
#include "ordering.h"
#include "queues.h"
#include "tiling/platform/platform_ascendc.h"

constexpr size_t HEAP_BYTES = 1 << 30;
constexpr size_t BYTES = ELEMENTS * sizeof(half);
constexpr int PRINTED = 16;

__global__ __aicore__ void Kernel(Arguments args)
{
    if (args.Is("exchange")) return Exchange(args);
    if (args.Is("flags")) return ManyFlags(args);
    if (args.Is("mode-0") || args.Is("mode-1") || args.Is("sync-all")) return MeetInRank(args);
    if ASCEND_IS_AIV
    {
        if (args.Is("atomic")) AtomicSum(args);
        if (args.Is("stamp")) Stamp(args);
        if (args.Is("signal") || args.Is("poll") || args.Is("raw-poll")) PushAndSignal(args);
        if (args.Is("rdma") || args.Is("udma") || args.Is("udma-signal")) ThroughQueue(args);
        if (args.Is("barrier")) PushAndMeet(args);
        if (args.Is("hang")) Hang(args);
        if (args.Is("table")) SumTable(args);
        if (args.Is("search")) SearchTable(args);
        if (args.Is("unflushed-poll")) PollWithoutFlush(args);
        CacheScenarios(args);
        if (args.Is("faults") && GetBlockIdx() == 0) MemoryFaults(args), OtherFaults(args);
    }
}

template <class T>
__global__ __aicore__ void VectorsOnly(T *output)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    WriteGmByPassDCache(output + GetBlockIdx(), T(g_coreType * 100 + GetSubBlockNum() * 10 + GetBlockIdx()));
}

__global__ __aicore__ void VectorsMeet(Arguments args)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    PushAndMeet(args);
}

static half *Allocate()
{
    void *data = nullptr;
    aclrtMalloc(&data, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    return static_cast<half *>(data);
}

int main(int, char **argv)
{
    aclshmemx_init_attr_t attributes{atoi(argv[2]), atoi(argv[1]), {}, HEAP_BYTES};
    strcpy(attributes.ip_port, argv[3]);
    const std::string scenario = argv[4], fault = argv[5];
    auto &engine = attributes.option_attr.data_op_engine_type;
    if (scenario == "rdma" && fault != "no-engine") engine = ACLSHMEM_DATA_OP_ROCE;
    if (scenario.find("udma") == 0) engine = ACLSHMEM_DATA_OP_UDMA;
    aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes);

    Arguments args{argv[4],
                   argv[5],
                   Allocate(),
                   Allocate(),
                   static_cast<half *>(aclshmem_malloc(BYTES)),
                   static_cast<int32_t *>(aclshmem_calloc(1, HEAP_BYTES - 2 * BYTES))};
    static half host[ELEMENTS];
    for (half &value : host) value = shmem_my_pe() + 1;
    aclrtMemcpy(args.input, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
    UNLESS("output-not-cleared", aclrtMemset(args.output, BYTES, 0, BYTES));
    if (args.Has("rank-exits") && shmem_my_pe() == 1) return 0;
    if (args.Has("late-memset")) aclrtMemset(args.symmetric, BYTES, 0, BYTES);  // @late-memset

    uint32_t blocks = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
    for (int launch = 0; launch < atoi(argv[6]); ++launch)
    {
        Kernel<<<blocks + args.Has("extra-block"), nullptr, nullptr>>>(args);
        if (args.Is("vectors-only")) VectorsOnly<<<3, nullptr, nullptr>>>(args.output);
        if (args.Is("vectors-meet")) VectorsMeet<<<2 * blocks, nullptr, nullptr>>>(args);
    }
    aclrtSynchronizeStream(nullptr);
    if (args.Has("skips-and-host-barrier")) aclshmem_barrier_all();
    if (args.Has("skips-and-ends")) return 0;
    while (args.Has("skips-and-sleeps")) pause();

    aclrtMemcpy(host, BYTES, args.output, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);  // @read-output
    for (int i = 0; i < PRINTED; ++i) printf("%g ", double(host[i]));
    printf("\n%u\n", blocks);
    std::cout << std::ifstream("/proc/self/status").rdbuf();
    return aclshmem_finalize();
}
