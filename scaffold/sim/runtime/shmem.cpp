#include "shmem.h"

#include "coc_sim/shmem_signal.h"
#include "findings.h"
#include "hazards.h"
#include "streams.h"
#include "world.h"

using namespace coc::sim;

namespace
{

constexpr uint64_t SYMMETRIC_ALIGNMENT = 512;

void FollowWorld()
{
    AttachHeaps();
    ResetCores();
    ResetStreams();
    ForgetSites();
    ForgetFlags();
}

void MeetOnHost(const char *name, RankBarrier &barrier)
{
    if (running) Fault("a kernel calls %s, which only the host can", name);
    Actor where = Here(name);
    Host().body = [&] { MeetRanks(barrier, where); };
    Schedule({&Host()});
}

void *AllocateTogether(const char *name, uint64_t size, uint64_t alignment, bool zeroed)
{
    void *data = AllocateSymmetric(size, alignment);
    if (data && zeroed) aclrtMemset(data, size, 0, size);
    MeetOnHost(name, world.shared->controlBarrier);
    return data;
}

bool Compare(int32_t left, int comparison, int32_t right)
{
    const bool results[] = {left == right, left != right, (left > right), left >= right, (left < right), left <= right};
    return results[comparison];
}

Extent ExtentOf(const void *signal) { return {Memory::GM, reinterpret_cast<uint64_t>(signal), sizeof(int32_t)}; }

}  // namespace

int aclshmemx_init_attr(aclshmemx_bootstrap_t, aclshmemx_init_attr_t *attributes)
{
    // Programs rarely look at the result, and would crash later with less to say.
    auto [rank, ranks] = std::pair(attributes->my_pe, attributes->n_pes);
    if (world.heapBytes) Fault("SHMEM is initialised twice");
    if (rank < 0 || rank >= ranks) Fault("SHMEM is initialised as rank %d of %d", rank, ranks);
    if (attributes->local_mem_size == 0) Fault("SHMEM is initialised with an empty heap");
    if (ranks > MAX_RANKS) Gap("more than %d ranks", MAX_RANKS);
    if (attributes->local_mem_size > UINT32_MAX) Gap("a symmetric heap of 4 GiB or more");
    world.engines = attributes->option_attr.data_op_engine_type;
    if (world.engines & ACLSHMEM_DATA_OP_SDMA) Gap("the SDMA transport");
    std::string address(attributes->ip_port, strnlen(attributes->ip_port, sizeof attributes->ip_port));
    world.Join(address, rank, ranks, attributes->local_mem_size, attributes->option_attr.shm_init_timeout);
    FollowWorld();
    return ACLSHMEM_SUCCESS;
}

int aclshmem_finalize()
{
    if (!world.heapBytes) return ACLSHMEM_NOT_INITED;
    MeetOnHost("aclshmem_finalize", world.shared->controlBarrier);
    world.Leave();
    FollowWorld();
    return ACLSHMEM_SUCCESS;
}

int32_t aclshmemx_set_conf_store_tls(bool, const char *, uint32_t) { return ACLSHMEM_SUCCESS; }

/// Nothing reads it, but launchers take 0 to mean that there is none.
uint64_t util_get_ffts_config() { return reinterpret_cast<uint64_t>(&world); }

void *aclshmem_malloc(size_t size) { return AllocateTogether("aclshmem_malloc", size, SYMMETRIC_ALIGNMENT, false); }

void *aclshmem_calloc(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) return nullptr;
    return AllocateTogether("aclshmem_calloc", bytes, SYMMETRIC_ALIGNMENT, true);
}

void *aclshmem_align(size_t alignment, size_t size)
{
    return AllocateTogether("aclshmem_align", size, std::max(alignment, SYMMETRIC_ALIGNMENT), false);
}

void aclshmem_free(void *data)
{
    if (!data || !world.heapBytes) return;
    if (auto [heap, begin, size] = FindAllocation(reinterpret_cast<uint64_t>(data)); heap && size)
    {
        HeapLock lock;
        uint64_t offset = begin - heap->address;
        RequireIdle(NextHostAccess("aclshmem_free", true), "frees", *heap, offset, offset + size);
    }
    if (!FreeSymmetric(data)) Fault("aclshmem_free is given no symmetric allocation");
    ForgetCoreFlags();
}

int aclshmem_my_pe() { return world.rank; }

int aclshmem_n_pes() { return world.ranks; }

void *aclshmem_ptr(const void *data, int pe) { return OnRank(data, pe); }

void aclshmem_barrier_all()
{
    // SHMEM puts the host's barrier on a stream of its own, so it waits for none of the program's.
    running ? SyncRanks(false) : MeetOnHost("aclshmem_barrier_all", world.shared->hostBarrier);
}

void aclshmemx_barrier_all_on_stream(aclrtStream stream)
{
    OnStream on(stream);
    MeetOnHost("aclshmemx_barrier_all_on_stream", world.shared->hostBarrier);
}

void aclshmemx_signal_op(int32_t *signal, int32_t value, int operation, int pe)
{
    Extent target = ExtentOf(OnRank(signal, pe));
    if (operation == ACLSHMEM_SIGNAL_SET)
    {
        StoreThroughCache("aclshmemx_signal_op", target, &value, Scalar::INT32);
        return FlushCacheLine(OnRank(signal, pe));
    }
    // SHMEM adds with an atomic copy, makes MTE2 wait for it, and leaves atomic mode off.
    SetAtomicMode({AtomicOp::ADD, Scalar::INT32});
    {
        Instruction op("aclshmemx_signal_op", PIPE_MTE3, Scalar::INT32);
        *reinterpret_cast<uint32_t *>(op.Write(target, sizeof value)) += value;
    }
    running->Issue(PIPE_MTE2).clock.Join(running->Completion(PIPE_MTE3));
    SetAtomicMode({});
}

int32_t aclshmem_signal_wait_until(int32_t *signal, int comparison, int32_t value)
{
    const char *name = "aclshmem_signal_wait_until";
    if (comparison < ACLSHMEM_CMP_EQ || comparison > ACLSHMEM_CMP_LE)
        Fault("%s has no comparison %d", name, comparison);
    for (;;)
    {
        int32_t seen;
        FlushCacheLine(signal);
        LoadThroughCache(name, &seen, ExtentOf(signal), Scalar::INT32);
        if (Compare(seen, comparison, value)) return seen;
        Buffer *buffer = FindAllocation(ExtentOf(signal).address).buffer;
        auto *inGm =
            buffer ? reinterpret_cast<int32_t *>(buffer->data + (ExtentOf(signal).address - buffer->address)) : signal;
        static const char *const SYMBOLS[] = {"==", "!=", ">", ">=", "<", "<="};
        Block(Here(name), Format("waits for a signal %s %d, and it is %d", SYMBOLS[comparison], value, seen), true,
              [=] { return *inGm != seen; });
    }
}
