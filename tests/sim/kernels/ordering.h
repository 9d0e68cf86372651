// Kernels whose synchronisation can be taken away piece by piece.
#pragma once

#include "scenario.h"

inline void MultiplyTile(const Arguments &args)
{
    LocalTensor<half> l1(TPosition::A1, 0, TILE), a(TPosition::A2, 0, TILE), b(TPosition::B2, 0, TILE);
    LocalTensor<float> c(TPosition::CO1, 0, TILE);
    DataCopy(l1, Global(args.input), TILE);  // @fill-l1
    UNLESS("mte2-mte1", Order<HardEvent::MTE2_MTE1>());
    LoadData2DParams oneFractal;
    oneFractal.repeatTimes = 1;
    LoadData(a, l1, oneFractal);  // @load-a
    LoadData(b, l1, oneFractal);
    if (args.Has("load-twice")) LoadData(a, l1, oneFractal);  // @load-again
    UNLESS("mte1-m", Order<HardEvent::MTE1_M>());

    MmadParams product;
    product.m = product.n = product.k = 16;
    product.cmatrixInitVal = true;
    product.unitFlag = 2;
    Mmad(c, a, b, product);  // @first-mmad
    UNLESS("m-m", PipeBarrier<PIPE_M>());
    product.cmatrixInitVal = false;
    product.unitFlag = 3;
    Mmad(c, a, b, product);  // @second-mmad

    FixpipeParamsV220 store;
    store.nSize = store.mSize = store.srcStride = store.dstStride = 16;
    store.quantPre = QuantMode_t::F322F16;
    UNLESS("unit-flag", store.unitFlag = 3);
    Fixpipe(Global(args.symmetric + GetBlockIdx() * TILE), c, store);                               // @store
    if (args.Has("store-twice")) Fixpipe(Global(args.symmetric + GetBlockIdx() * TILE), c, store);  // @store-again
    UNLESS("set-stored", CrossCoreSetFlag<2, PIPE_FIX>(0));
    if (args.Has("set-once-more")) CrossCoreSetFlag<2, PIPE_FIX>(0);  // @set-once-more
}

/// Each rank's output is 1 + half of the next rank's product.
inline void Exchange(const Arguments &args)
{
    if ASCEND_IS_AIC
    {
        return MultiplyTile(args);
    }
    UNLESS("wait-stored", CrossCoreWaitFlag(0));  // @wait-stored
    UNLESS("first-barrier", aclshmemx_barrier_all_vec());
    if (GetSubBlockIdx() == 0)
    {
        uint32_t offset = GetBlockIdx() / 2 * TILE;
        DataCopy(Ub(), Global(OnPeer(args.symmetric) + offset), TILE);  // @pull
        UNLESS("mte2-v", Order<HardEvent::MTE2_V>());
        Muls(Ub(), Ub(), half(0.5), TILE);  // @halve
        UNLESS("v-v", PipeBarrier<PIPE_V>());
        Adds(Ub(), Ub(), half(1), TILE);  // @add-one
        UNLESS("v-mte3", Order<HardEvent::V_MTE3>());
        DataCopy(Global(args.output + offset), Ub(), TILE);  // @write-output
    }
    if (args.Has("one-rank-leaves") && shmem_my_pe() == 1) return;
    UNLESS("last-barrier", aclshmemx_barrier_all_vec());  // @last-barrier
}

/// Every vector core of every rank adds its input to rank 0's first tile.
inline void AtomicSum(const Arguments &args)
{
    half *sum = static_cast<half *>(shmem_ptr(args.symmetric, 0));
    if (shmem_my_pe() == 0 && GetBlockIdx() == 0) UNLESS("no-start-value", CopyTile(sum, args.input));
    aclshmemx_barrier_all_vec();
    UNLESS("not-atomic", SetAtomicAdd<half>());  // @atomic-on
    CopyTile(sum, args.input);
    if (args.Has("atomic-left-on")) return;
    SetAtomicNone();
    aclshmemx_barrier_all_vec();
    if (GetBlockIdx() == 0) CopyTile(args.output, sum);
    aclshmemx_barrier_all_vec();
}

/// Pushes a tile to the next rank, and says so through a flag in GM.
inline void PushAndSignal(const Arguments &args)
{
    if (GetBlockIdx() != 0) return;
    CopyTile(OnPeer(args.symmetric), args.input);
    UNLESS("no-fence", aclshmem_fence());
    if (args.Is("signal"))
    {
        UNLESS("no-signal",
               aclshmemx_signal_op(args.signals, 1, ACLSHMEM_SIGNAL_SET, (shmem_my_pe() + 1) % shmem_n_pes()));
        aclshmem_signal_wait_until(args.signals, ACLSHMEM_CMP_EQ, 1);  // @wait-signal
    }
    else
    {
        int32_t *own = args.signals, *peers = OnPeer(own);
        UNLESS("no-signal", args.Is("poll") ? Global(peers).SetValue(0, 1) : void(*peers = 1));  // @set-flag
        UNLESS("no-store-flush", Flush(peers));
        int32_t *flushed = args.Has("no-load-flush") ? own + 16 : own;
        while (args.Is("poll") && Global(own).GetValue(0) != 1) Flush(flushed);  // @poll
        while (args.Is("raw-poll") && *own != 1) Flush(flushed);                 // @raw-poll
    }
    CopyTile(args.output, args.symmetric);
}

/// Each vector core writes a tile, and reads another's after they have met.
inline void MeetInRank(const Arguments &args)
{
    uint32_t index = GetBlockIdx();
    if ASCEND_IS_AIV
    {
        CopyTile(args.symmetric + index * TILE, args.input);
    }
    if (args.Is("sync-all")) UNLESS("no-meeting", SyncAll<false>());
    if ASCEND_IS_AIC
    {
        return;
    }
    if (args.Is("mode-0")) CrossCoreSetFlag<0, PIPE_MTE3>(3);
    if (args.Is("mode-1")) CrossCoreSetFlag<1, PIPE_MTE3>(3);
    if (!args.Is("sync-all")) UNLESS("no-meeting", CrossCoreWaitFlag(3));
    uint32_t other = args.Is("mode-1") ? index ^ 1 : (index + 2) % (2 * GetBlockNum());
    CopyTile(args.output + index * TILE, args.symmetric + other * TILE);
}

/// The cube core sets a flag 40 times, and waits for an answer after each 10.
inline void ManyFlags(const Arguments &args)
{
    for (int i = 1; i <= 40; ++i)
    {
        bool answers = i % 10 == 0 && !args.Has("no-answer");
        if ASCEND_IS_AIC
        {
            CrossCoreSetFlag<2, PIPE_FIX>(1);  // @many-sets
            if (answers && !(i == 40 && args.Has("last-answer"))) CrossCoreWaitFlag(2);
        }
        else
        {
            CrossCoreWaitFlag(1);
            if (answers) CrossCoreSetFlag<2, PIPE_MTE3>(2);  // @answer
        }
    }
}

/// Every vector core pushes a tile to the next rank, and reads its own after the barrier.
inline void PushAndMeet(const Arguments &args)
{
    if (strncmp(args.fault, "skips", 5) == 0 && shmem_my_pe() == 1) return;
    uint32_t offset = GetBlockIdx() * TILE;
    CopyTile(OnPeer(args.symmetric) + offset, args.input);
    if (args.Has("fence")) aclshmem_fence();
    aclshmemx_barrier_all_vec();  // @lone-barrier
    CopyTile(args.output + offset, args.symmetric + offset);
}

/// Each vector core stamps its number when its turn comes, so the output shows the schedule.
inline void Stamp(const Arguments &args)
{
    aclshmemx_signal_op(args.signals, 1, ACLSHMEM_SIGNAL_ADD, 0);
    int32_t place = *static_cast<int32_t *>(shmem_ptr(args.signals, 0));
    WriteGmByPassDCache(args.output + GetBlockIdx(), half(place));
}
