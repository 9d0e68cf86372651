// One vector core copies a tile, and makes one mistake on the way.
#pragma once

#include <unistd.h>

#include <csignal>

#include "scenario.h"

inline void MemoryFaults(const Arguments &args)
{
    constexpr uint32_t UB_TILES = (__NPU_ARCH__ == 2201 ? 192 : 248) * 1024 / (2 * TILE);
    CopyTile(args.output, args.input + ELEMENTS - TILE + args.Has("past-input"));
    CopyTile(args.symmetric + ELEMENTS - TILE + args.Has("past-symmetric"), args.input);
    if (args.Has("before-output")) CopyTile(args.output - 1, args.input);
    half *absent = static_cast<half *>(shmem_ptr(args.symmetric, shmem_n_pes()));
    if (args.Has("absent-rank")) CopyTile(args.output, absent);
    if (args.Has("not-symmetric")) CopyTile(args.output, OnPeer(args.input));
    DataCopy(Ub(UB_TILES - 1 + args.Has("past-ub")), Global(args.input), TILE);  // @last-ub-tile
    DataCopy(Ub(2)[args.Has("misaligned") ? 8 : 16], Global(args.input), TILE);  // @aligned

    // Stale bytes may travel, as long as they stay out of the output.
    DataCopy(Ub(5), Global(args.input), TILE / 2);
    Order<HardEvent::MTE2_V>();
    Adds(Ub(6), Ub(5), half(0), TILE);  // @read-stale
    Order<HardEvent::V_MTE3>();
    PipeBarrier<PIPE_MTE3>();
    DataCopy(Global(args.output), Ub(6), args.Has("stale") ? TILE : TILE / 2);   // @write-stale
    if (args.Has("two-writes")) DataCopy(Global(args.output), Ub(6), TILE / 2);  // @write-again
}

inline void OtherFaults(const Arguments &args)
{
    UNLESS("wait-unset", SetFlag<HardEvent::V_S>(EVENT_ID2));       // @set
    if (args.Has("set-twice")) SetFlag<HardEvent::V_S>(EVENT_ID2);  // @set-again
    UNLESS("left-set", WaitFlag<HardEvent::V_S>(EVENT_ID2));        // @wait

    if (args.Has("scalar-barrier")) PipeBarrier<PIPE_S>();        // @scalar-barrier
    if (args.Has("scalar-flag")) CrossCoreSetFlag<2, PIPE_S>(0);  // @scalar-flag
    if (args.Has("scalar-flag-4")) CrossCoreSetFlag<4, PIPE_S>(0);

    volatile int divisor = args.Has("divide") ? 0 : 7;
    volatile int64_t quotient = 7 / divisor + int64_t(7) % divisor;  // @divide
    if (quotient != (divisor ? 1 : 7)) abort();

    if (args.Has("null")) *static_cast<volatile int *>(nullptr) = 1;     // @null
    if (args.Has("gap")) coc::sim::Gap("an instruction of the future");  // @gap
    if (args.Has("killed") && shmem_my_pe() == 1) raise(SIGKILL);
    if (args.Has("spin")) puts("spinning"), fflush(stdout);
    while (args.Has("spin")) sleep(1);
}
