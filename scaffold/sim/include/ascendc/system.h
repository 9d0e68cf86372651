// Atomic modes, the data cache, printing, and helpers that Ascend C builds from other instructions.
#pragma once

#include <cstdio>

#include "ascendc/pipe.h"
#include "ascendc/vector.h"
#include "coc_sim/chips.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

void SetAtomic(const char *name, AtomicOp op, Scalar type);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ASSERT(condition) ((condition) ? void() : ::coc::sim::Fault("ASSERT(%s) fails", #condition))

/// A program defines one of these for CANN's cache hints.
struct OpSystemRunCfg
{
    uint64_t l2Cacheoffset;
};

enum cache_line_t
{
    SINGLE_CACHE_LINE,
    ENTIRE_DATA_CACHE
};

enum dcci_dst_t
{
    CACHELINE_ALL,
    CACHELINE_UB,
    CACHELINE_OUT,
    CACHELINE_ATOMIC
};

inline void dcci(const volatile __gm__ void *address, int extent, int target = CACHELINE_ALL)
{
    if (extent == SINGLE_CACHE_LINE)
    {
        coc::sim::FlushCacheLine(reinterpret_cast<const void *>(reinterpret_cast<uintptr_t>(address)));
    }
    else if (target == CACHELINE_ALL || target == CACHELINE_OUT)
    {
        coc::sim::FlushCache();
    }
}

namespace AscendC
{

template <class T>
void SetAtomicAdd()
{
    coc::sim::isa::SetAtomic("SetAtomicAdd", coc::sim::AtomicOp::ADD, coc::sim::ScalarOf<T>());
}

template <class T>
void SetAtomicMax()
{
    coc::sim::isa::SetAtomic("SetAtomicMax", coc::sim::AtomicOp::MAX, coc::sim::ScalarOf<T>());
}

template <class T>
void SetAtomicMin()
{
    coc::sim::isa::SetAtomic("SetAtomicMin", coc::sim::AtomicOp::MIN, coc::sim::ScalarOf<T>());
}

inline void SetAtomicNone() { coc::sim::SetAtomicMode({}); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

enum class CacheLine : uint8_t
{
    SINGLE_CACHE_LINE,
    ENTIRE_DATA_CACHE
};

enum class DcciDst : uint8_t
{
    CACHELINE_ALL,
    CACHELINE_UB,
    CACHELINE_OUT,
    CACHELINE_ATOMIC
};

template <class T, CacheLine EXTENT, DcciDst TARGET = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &tensor)
{
    dcci(tensor.GetPhyAddr(), static_cast<int>(EXTENT), static_cast<int>(TARGET));
}

enum class MemDsbT : uint8_t
{
    ALL,
    DDR,
    UB,
    SEQ
};

/// The simulator's scalar accesses and flushes are over when they return.
template <MemDsbT>
void DataSyncBarrier()
{
}

template <class T>
T ReadGmByPassDCache(__gm__ T *address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    std::remove_cv_t<T> value;
    coc::sim::isa::LoadPastCache(&value, tensor);
    return value;
}

template <class T>
void WriteGmByPassDCache(__gm__ T *address, T value)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    coc::sim::isa::StorePastCache(tensor, &value);
}

/// Fills GM by way of the part of UB that the TPipe has not handed out.
template <class T>
void InitGlobalMemory(const GlobalTensor<T> &dst, uint64_t size, T value)
{
    if (coc::sim::OnCubeCore())
    {
        return;
    }
    const LocalTensor<T> scratch(GetTPipePtr()->Unreserved(TPosition::VECCALC));
    const uint64_t step = min(scratch.GetSize(), MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE / sizeof(T));
    if (step == 0)
    {
        coc::sim::Fault("InitGlobalMemory needs free space in UB, and the TPipe has none left");
    }
    Duplicate(scratch, value, step);
    const TEventID id = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3);
    SetFlag<HardEvent::V_MTE3>(id);
    WaitFlag<HardEvent::V_MTE3>(id);
    for (uint64_t done = 0; done < size; done += step)
    {
        DataCopyPad(dst[done], scratch, DataCopyExtParams(1, min(step, size - done) * sizeof(T), 0, 0, 0));
    }
    PipeBarrier<PIPE_MTE3>();
}

/// Atlas A2 converts a bfloat16_t scalar only through these.
inline float ToFloat(bfloat16_t value) { return value; }
inline bfloat16_t ToBfloat16(float value) { return value; }

constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return COC_SIM_ASCEND950 ? coc::chips::ASCEND950.ub : coc::chips::ATLAS_A2.ub; }

using ::printf;

template <class... Args>
void PRINTF(const char *format, Args... args)
{
    printf(format, args...);
}

/// printf goes straight to the process's output, so it needs no buffer in GM.
inline void InitDump(bool, GM_ADDR, uint32_t) {}

}  // namespace AscendC
