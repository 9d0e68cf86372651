// Copies through the queues of RDMA and UDMA.
#pragma once

#include "scenario.h"

/// Each rank's output is the input of the rank before it.
inline void ThroughQueue(const Arguments &args)
{
    const bool isRdma = args.Is("rdma");
    const int next = (shmem_my_pe() + 1) % shmem_n_pes();
    half *outbox = args.symmetric + TILE, *inbox = args.symmetric;
    auto *signal = reinterpret_cast<uint64_t *>(args.signals);
    auto *scratch = reinterpret_cast<half *>(Ub(1).GetPhyAddr());
    if (GetBlockIdx() == 0)
    {
        CopyTile(outbox, args.input);
        UNLESS("no-wait-for-source", PipeBarrier<PIPE_ALL>());
        half *source = args.Has("private-source") ? args.input : outbox;
        if (args.Is("udma-signal"))
        {
            aclshmemx_udma_put_signal_nbi(inbox, source, TILE, signal, 1, next);  // @put-and-signal
            UNLESS("no-wait", aclshmem_signal_wait_until(args.signals, ACLSHMEM_CMP_EQ, 1));
            return CopyTile(args.output, inbox);
        }
        if (isRdma) aclshmemx_roce_put_nbi(inbox, source, scratch, TILE, next);   // @roce-put
        if (!isRdma) aclshmemx_udma_put_nbi(inbox, source, scratch, TILE, next);  // @udma-put
        const int quietFor = args.Has("other-peer") ? shmem_my_pe() : next;
        UNLESS("no-quiet", isRdma ? aclshmemx_roce_quiet(quietFor, scratch, 0) : aclshmemx_udma_quiet(quietFor));
    }
    if (args.Is("udma-signal")) return;
    if (GetBlockIdx() == 1 && args.Has("two-cores"))
    {
        aclshmemx_udma_get_nbi(args.output + TILE, outbox + TILE, scratch, TILE, next);  // @second-core
    }
    aclshmem_quiet();
    aclshmemx_barrier_all_vec();
    if (GetBlockIdx() == 0) CopyTile(args.output, inbox);
}
