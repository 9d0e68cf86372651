// Scalar loads and stores, which go through a cache that each core has to flush by itself.
#pragma once

#include "scenario.h"

/// Through GlobalTensor, or in the scenarios whose names begin with "raw", through plain pointers.
struct Scalars
{
    bool raw;

    template <class T>
    T Load(T *address) const
    {
        return raw ? *address : Global(address).GetValue(0);  // @scalar-load
    }

    template <class T>
    void Store(T *address, T value) const
    {
        raw ? void(*address = value) : Global(address).SetValue(0, value);  // @scalar-store
    }
};

/// Vector core 0 stores a number, and core 1, which has read the old one, stores what it then finds.
template <class T>
void HandOver(const Arguments &args, Scalars scalars)
{
    T *cell = reinterpret_cast<T *>(args.signals);
    if (GetBlockIdx() == 1) UNLESS("no-store-flush", scalars.Load(cell));  // @early-load
    SyncAll();
    if (GetBlockIdx() == 0)
    {
        scalars.Store(cell, T(7));  // @hand-over
        if (args.Has("own-copy")) CopyTile(args.output + TILE, reinterpret_cast<half *>(cell));
        if (args.Has("flush-all")) dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_OUT);
        if (!args.Has("flush-all") && !args.Has("late-flush")) Flush(cell + (args.Has("no-store-flush") ? 64 : 0));
    }
    SyncAll();
    if (args.Has("late-flush")) Flush(cell);
    if (GetBlockIdx() != 1) return;
    UNLESS("no-load-flush", Flush(cell));
    half value = half(scalars.Load(cell));                               // @late-load
    for (int i = 0; i < 16; ++i) scalars.Store(args.output + i, value);  // @store-output
    UNLESS("no-last-flush", Flush(args.output));
}

/// Each vector core stores to a line of its own.
inline void StoreApart(const Arguments &args, Scalars scalars)
{
    bool oneLine = args.Has("one-line") || args.Has("in-turn") || args.Has("past-cache");
    int32_t *cell = args.signals + GetBlockIdx() * (oneLine ? 1 : 16);
    if (args.Has("past-cache")) return WriteGmByPassDCache(cell, 1);
    if (args.Has("two-ranks")) cell = static_cast<int32_t *>(shmem_ptr(cell + shmem_my_pe(), 0));
    if (args.Has("beside-copy") && GetBlockIdx() == 1)
    {
        return CopyTile(reinterpret_cast<half *>(args.signals + 8), args.input);
    }
    for (int turn = 0; turn < 2 * GetBlockNum(); ++turn)
    {
        if (turn == GetBlockIdx() && (turn == 0 || !args.Has("beside-copy")))
        {
            scalars.Store(cell, 1);  // @store-apart
            Flush(cell);
        }
        if (args.Has("in-turn")) SyncAll();
    }
}

/// Copies numbers of every width through raw pointers, and puts how many arrived into the output.
inline void RawWidths(const Arguments &args)
{
    struct __attribute__((packed)) Record
    {
        int8_t byte;
        int16_t word;
        int32_t integer;
        int64_t wide;
        half small;
        float real;
        double large;
        int32_t table[40];
    };
    auto *records = reinterpret_cast<Record *>(reinterpret_cast<uint8_t *>(args.symmetric) + 4096 - 9);
    Record local{-1, -2, -3, -4, 5, 6, 7, {}};
    local.table[39] = 8;
    records[0] = local;
    records[1] = records[0];
    Record &record = records[1];
    record.byte -= 1, record.word *= 2, ++record.integer, record.wide <<= 32;
    record.small += half(1), record.real /= 2, record.large += record.real;
    int right = (record.byte == -2) + (record.word == -4) + (record.integer == -2) + (record.wide == -4 * (1L << 32)) +
                (record.small == 6) + (record.real == 3) + (record.large == 10) + (record.table[39] == 8);
    for (int i = 0; i < 16; ++i) args.output[i] = right;
    if (args.Has("past-output")) args.output[ELEMENTS] = 0;  // @raw-past
    aclshmem_quiet();
}

inline void CacheScenarios(const Arguments &args)
{
    Scalars scalars{strncmp(args.scenario, "raw", 3) == 0};
    if (args.Is("hand-over") || args.Is("raw-hand-over")) HandOver<int32_t>(args, scalars);
    if (args.Is("hand-over-float") || args.Is("raw-hand-over-float")) HandOver<float>(args, scalars);
    if (args.Is("apart") || args.Is("raw-apart")) StoreApart(args, scalars);
    if (args.Is("raw-widths") && GetBlockIdx() == 0) RawWidths(args);
}
