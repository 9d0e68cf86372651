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
    while (args.Has("flushed") && !isSet()) continue;                          // @hang-flushed
    while (args.Has("counted") && !isSet()) ++attempts;                        // @hang-counted
    while (args.Has("copied") && !isSetInCopy()) continue;                     // @hang-copied
    while (args.Has("past-cache") && !ReadGmByPassDCache(signal)) continue;    // @hang-past-cache
    while (args.Has("raw") && !*signal) continue;                              // @hang-raw
    while (args.Has("writing") && !isSet()) CopyTile(own, args.input);         // @hang-writing
    while (args.Has("meeting") && !isSet()) aclshmemx_barrier_all_vec();       // @hang-meeting
    for (int i = 0; args.Has("no-step") && i < 2;) CopyTile(own, args.input);  // @hang-no-step
    for (bool empty = args.Has("empty"); empty;) ++attempts;                   // @hang-empty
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
