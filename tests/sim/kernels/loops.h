// Loops that never end, and long ones that do.
#pragma once

#include "scenario.h"

/// Nobody ever sets the signal.
inline void Hang(const Arguments &args)
{
    int32_t *signal = args.signals;
    auto isSet = [&] { return Flush(signal), Global(signal).GetValue(0) != 0; };
    auto isSetInCopy = [&]
    {
        DataCopy(Ub().ReinterpretCast<int32_t>(), Global(signal), 8);
        Order<HardEvent::MTE2_S>();
        return Ub().ReinterpretCast<int32_t>().GetValue(0) != 0;
    };
    half *own = args.output + GetBlockIdx() * TILE;
    uint64_t attempts = 0;
    while (args.Has("flushed") && !isSet()) continue;                              // @hang-flushed
    while (args.Has("counted") && !isSet()) ++attempts;                            // @hang-counted
    while (args.Has("copied") && !isSetInCopy()) continue;                         // @hang-copied
    while (args.Has("past-cache") && !ReadGmByPassDCache(signal)) continue;        // @hang-past-cache
    while (args.Has("raw") && !*signal) continue;                                  // @hang-raw
    while (args.Has("writing") && !isSet()) CopyTile(own, args.input);             // @hang-writing
    while (args.Has("meeting") && !isSet()) aclshmemx_barrier_all_vec();           // @hang-meeting
    for (int i = 0; args.Has("no-step") && i < 2;) CopyTile(own, args.input);      // @hang-no-step
    for (bool empty = args.Has("empty"); empty;) ++attempts;                       // @hang-empty
    for (uint32_t t = 5; args.Has("wraps") && t >= 0; --t) PipeBarrier<PIPE_V>();  // @hang-wraps
}

/// Every core reads a table many times over before it writes anything, as routing for many experts does.
inline void SumTable(const Arguments &args)
{
    constexpr int ENTRIES = 400, ROUNDS = 100;
    int32_t sum = 0;
    for (int i = 0; i < ENTRIES * (GetBlockIdx() ? 1 : ROUNDS); ++i)
    {
        sum += Global(args.output + 1024).GetValue(i % ENTRIES) == 0;
    }
    if (GetBlockIdx() != 0) return;
    for (int i = 0; i < 16; ++i) WriteGmByPassDCache(args.output + i, half(sum / ENTRIES));
}

/// Looks for each token's expert in a small table. The output is how many entries are at most the token.
inline void SearchTable(const Arguments &args)
{
    constexpr int TOKENS = 10000, EXPERTS = 8;
    if (GetBlockIdx() != 0) return;
    int32_t *table = args.Has("symmetric") ? args.signals : reinterpret_cast<int32_t *>(args.output + 1024);
    for (int e = 0; args.Has("written") && e < EXPERTS; ++e) WriteGmByPassDCache(table + e, 0);
    int32_t sum = 0;
    for (int t = 0; t < TOKENS; ++t)
    {
        for (int e = 0; e < EXPERTS; ++e) sum += Global(table).GetValue(e) <= t;
    }
    for (int i = 0; i < 16; ++i) WriteGmByPassDCache(args.output + i, half(sum / TOKENS));
}

/// Core 0 counts its attempts, and never flushes the line that core 1 writes.
inline void PollWithoutFlush(const Arguments &args)
{
    Global(args.signals).GetValue(0);
    SyncAll();
    if (GetBlockIdx() == 1) WriteGmByPassDCache(args.signals, 1);
    for (int tries = 0; GetBlockIdx() == 0 && !Global(args.signals).GetValue(0);) ++tries;  // @unflushed-poll
}
