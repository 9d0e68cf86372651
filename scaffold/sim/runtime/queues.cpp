// The queues of RDMA and UDMA. Each is an agent of its own, which no flag or barrier of a core waits for.
#include "coc_sim/shmem_queues.h"
#include "cores.h"
#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

constexpr uint64_t MAX_POSTED_FLAG_BYTES = 64;

void RequireQueue(const Posting &posting)
{
    bool isRdma = posting.engine == ACLSHMEM_DATA_OP_ROCE;
    if (!(world.engines & posting.engine))
    {
        Fault("%s needs data_op_engine_type to be ACLSHMEM_DATA_OP_%s when SHMEM is initialised", posting.name,
              isRdma ? "ROCE" : "UDMA");
    }
    if (!isRdma && CurrentArch() != Arch::ASCEND950) Fault("%s: only Ascend950 has UDMA", posting.name);
    if (posting.peer < 0 || posting.peer >= world.ranks)
    {
        Fault("%s is for rank %d, but there are %d ranks", posting.name, posting.peer, world.ranks);
    }
    if (OnCubeCore()) Fault("%s is for vector cores", posting.name);
}

/// SHMEM advances a queue's head without a lock.
void Post(const Posting &posting, PeerQueue &queue)
{
    Core &core = Running();
    if (!settings.checks) return;
    Actor poster = Here(posting.name);
    if (queue.postedAt && !core.ScalarClock().Knows(queue.poster.agent, queue.postedAt))
    {
        Report(Severity::ERROR, "race",
               "two cores post to the queue for one peer, and nothing orders them: give each peer to one core",
               {{poster, Format("posts for rank %d", posting.peer), ""}, {queue.poster, "posts too", ""}});
    }
    queue.poster = poster;
    queue.postedAt = ++core.pipes[PIPE_S].issued;
    core.ScalarClock().Finish(PIPE_S, queue.postedAt);
}

Extent InGm(const void *data, uint64_t bytes) { return {Memory::GM, reinterpret_cast<uint64_t>(data), bytes}; }

}  // namespace

void PostCopy(const Posting &posting, void *to, const void *from, uint64_t bytes)
{
    RequireQueue(posting);
    // The network card has a key for the symmetric heap alone.
    for (const void *data : {static_cast<const void *>(to), from})
    {
        const Buffer *buffer = FindAllocation(reinterpret_cast<uint64_t>(data)).buffer;
        if (posting.engine == ACLSHMEM_DATA_OP_ROCE && buffer && !buffer->IsSymmetric())
        {
            Fault("%s: RDMA reaches only the symmetric heap, on this rank too", posting.name);
        }
    }
    PeerQueue &queue = QueueFor(posting.peer);
    Post(posting, queue);
    // RDMA delivers a queue's messages in order, so a few bytes after the data can serve as its flag.
    Instruction op(posting.name, PIPE_S, bytes <= MAX_POSTED_FLAG_BYTES ? Scalar::INT64 : Scalar::OTHER);
    op.HandTo(queue, posting.engine == ACLSHMEM_DATA_OP_ROCE);
    const uint8_t *source = op.Read(InGm(from, bytes));
    uint8_t *target = op.Write(InGm(to, bytes));
    if (op.Skipped() || bytes == 0) return;
    memmove(target, source, bytes);
    if (!op.AllDefined()) op.Carry(target, source, bytes);
}

void PostSignal(const Posting &posting, uint64_t *signal, uint64_t value)
{
    PeerQueue &queue = QueueFor(posting.peer);
    queue.lane->clock.Finish(queue.agent.Pipe(), queue.lane->issued);
    Instruction op(posting.name, PIPE_S, Scalar::UINT64);
    op.HandTo(queue, false);
    memcpy(op.Write(InGm(signal, sizeof value), sizeof value), &value, sizeof value);
}

void AwaitQueue(const Posting &posting)
{
    RequireQueue(posting);
    Step();
    PeerQueue &queue = QueueFor(posting.peer);
    Clock completion = queue.lane->clock;
    completion.Finish(queue.agent.Pipe(), queue.lane->issued);
    running->ScalarClock().Join(completion);
    if (!settings.records) return;
    running->recording.Flag(events::Kind::SET_FLAG, QUEUE_PIPE, QUEUE_PIPE, PIPE_S, 0);
    running->recording.Flag(events::Kind::WAIT_FLAG, PIPE_S, QUEUE_PIPE, PIPE_S, 0);
}

void UseQueueScratch(const char *name, uint64_t address, uint32_t bytes)
{
    if (OnCubeCore()) return;
    Instruction op(name, PIPE_S);
    uint8_t *scratch = op.Write({Memory::UB, address, bytes});
    memset(scratch, 0xff, bytes);
    op.Undefine(scratch, bytes);
}

}  // namespace coc::sim
