// What the test kernels share. Each is right as it stands, and goes wrong in one way when its fault is chosen.
#pragma once

#include <cstring>

#include "kernel_operator.h"
#include "shmem.h"

using namespace AscendC;

constexpr uint32_t TILE = 16 * 16;
constexpr uint32_t ELEMENTS = 128 * TILE;

struct Arguments
{
    const char *scenario;
    const char *fault;
    /// ELEMENTS each. The input is filled with rank + 1.
    half *input, *output, *symmetric;
    /// Symmetric, and zero at first.
    int32_t *signals;

    bool Is(const char *name) const { return strcmp(scenario, name) == 0; }
    bool Has(const char *name) const { return strcmp(fault, name) == 0; }
};

/// Leaves the statement out when `name` is the chosen fault.
#define UNLESS(name, ...) \
    if (!args.Has(name)) __VA_ARGS__

template <class T>
GlobalTensor<T> Global(T *data)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data);
    return tensor;
}

template <class T>
void Flush(T *data)
{
    DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(Global(data));
}

template <class T>
T *OnPeer(T *data, int distance = 1)
{
    return static_cast<T *>(shmem_ptr(data, (shmem_my_pe() + distance) % shmem_n_pes()));
}

inline LocalTensor<half> Ub(uint32_t tile = 0) { return {TPosition::VECCALC, tile * TILE * 2, TILE}; }

template <HardEvent EVENT>
void Order()
{
    SetFlag<EVENT>(EVENT_ID0);
    WaitFlag<EVENT>(EVENT_ID0);
}

inline void CopyTile(half *to, half *from)
{
    DataCopy(Ub(), Global(from), TILE);  // @copy-in
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(Global(to), Ub(), TILE);  // @copy-out
    Order<HardEvent::MTE3_MTE2>();
}
