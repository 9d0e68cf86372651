// Between UB and Ascend950's vector registers. DataCopy is the older name of each of these.
#pragma once

#include "ascendc/registers.h"

namespace AscendC::Reg
{

// clang-format off
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class LoadDist
{
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
    DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_BLK, DIST_E2B_B16, DIST_E2B_B32,
    DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32
};
enum class StoreDist
{
    DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
    DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32,
    DIST_NORM
};
// clang-format on

/// An offset in bytes.
struct AddrReg
{
    uint32_t bytes;
};

/// The part of a block of UB that one unaligned transfer hands to the next.
struct UnalignReg
{
    uint64_t loadedBlock;
    uint32_t count;
    uint8_t bytes[ONE_BLOCK_SIZE];
    uint32_t states[ONE_BLOCK_SIZE];
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

}  // namespace AscendC::Reg

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

// `second` is null unless the transfer has two registers.
void LoadRegisters(AscendC::Reg::LoadDist dist, VectorRegister &first, VectorRegister *second, const Operand &src);
void StoreRegisters(AscendC::Reg::StoreDist dist, const Operand &dst, const VectorRegister &first,
                    const VectorRegister *second, const MaskLanes &mask);
/// The next load will be `step` bytes further on.
void LoadUnaligned(VectorRegister &dst, AscendC::Reg::UnalignReg &held, const Operand &src, uint32_t step);
/// With no `src`, it stores what is held.
void StoreUnaligned(const Operand &dst, const VectorRegister *src, AscendC::Reg::UnalignReg &held, uint32_t bytes);

template <class T>
Operand InUb(__ubuf__ T *pointer, uint32_t offset = 0)
{
    return OperandOf<std::remove_const_t<T>>(Memory::UB, reinterpret_cast<uint64_t>(pointer) + offset);
}

/// The address of a transfer. The stride applies before it, or else moves the pointer after it.
template <AscendC::Reg::PostLiteral MODE, class T>
Operand Stepped(__ubuf__ T *&pointer, int32_t stride)
{
    constexpr bool UPDATES = MODE == AscendC::Reg::PostLiteral::POST_MODE_UPDATE;
    const Operand address = InUb(UPDATES ? pointer : pointer + stride);
    pointer += UPDATES ? stride : 0;
    return address;
}

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC::Reg
{

template <class T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0, uint16_t index2 = 0,
                      uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0)
{
    const uint32_t elements = index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
    return {elements * static_cast<uint32_t>(sizeof(T))};
}

#define COC_SIM_LOADS(NAME)                                                                    \
    template <class T, LoadDist DIST = LoadDist::DIST_NORM, class U>                           \
    void NAME(RegTensor<U> &dst, __ubuf__ T *src, AddrReg offset = {})                         \
    {                                                                                          \
        LoadRegisters(DIST, dst, nullptr, coc::sim::isa::InUb(src, offset.bytes));             \
    }                                                                                          \
    template <class T, PostLiteral MODE, LoadDist DIST = LoadDist::DIST_NORM, class U>         \
    void NAME(RegTensor<U> &dst, __ubuf__ T *&src, int32_t stride)                             \
    {                                                                                          \
        LoadRegisters(DIST, dst, nullptr, coc::sim::isa::Stepped<MODE>(src, stride));          \
    }                                                                                          \
    template <class T, LoadDist DIST, class U>                                                 \
    void NAME(RegTensor<U> &first, RegTensor<U> &second, __ubuf__ T *src, AddrReg offset = {}) \
    {                                                                                          \
        LoadRegisters(DIST, first, &second, coc::sim::isa::InUb(src, offset.bytes));           \
    }                                                                                          \
    template <class T, PostLiteral MODE, LoadDist DIST, class U>                               \
    void NAME(RegTensor<U> &first, RegTensor<U> &second, __ubuf__ T *&src, int32_t stride)     \
    {                                                                                          \
        LoadRegisters(DIST, first, &second, coc::sim::isa::Stepped<MODE>(src, stride));        \
    }
COC_SIM_LOADS(LoadAlign)
COC_SIM_LOADS(DataCopy)
#undef COC_SIM_LOADS

#define COC_SIM_STORES(NAME)                                                                 \
    template <class T, StoreDist DIST = StoreDist::DIST_NORM, class U>                       \
    void NAME(__ubuf__ T *dst, RegTensor<U> &src, MaskReg &mask)                             \
    {                                                                                        \
        StoreRegisters(DIST, coc::sim::isa::InUb(dst), src, nullptr, mask);                  \
    }                                                                                        \
    template <class T, StoreDist DIST = StoreDist::DIST_NORM, class U>                       \
    void NAME(__ubuf__ T *dst, RegTensor<U> &src, AddrReg offset, MaskReg &mask)             \
    {                                                                                        \
        StoreRegisters(DIST, coc::sim::isa::InUb(dst, offset.bytes), src, nullptr, mask);    \
    }                                                                                        \
    template <class T, PostLiteral MODE, StoreDist DIST = StoreDist::DIST_NORM, class U>     \
    void NAME(__ubuf__ T *&dst, RegTensor<U> &src, int32_t stride, MaskReg &mask)            \
    {                                                                                        \
        StoreRegisters(DIST, coc::sim::isa::Stepped<MODE>(dst, stride), src, nullptr, mask); \
    }                                                                                        \
    template <class T, StoreDist DIST, class U>                                              \
    void NAME(__ubuf__ T *dst, RegTensor<U> &first, RegTensor<U> &second, MaskReg &mask)     \
    {                                                                                        \
        StoreRegisters(DIST, coc::sim::isa::InUb(dst), first, &second, mask);                \
    }
COC_SIM_STORES(StoreAlign)
COC_SIM_STORES(DataCopy)
#undef COC_SIM_STORES

#define COC_SIM_BY_BLOCKS(NAME)                                    \
    template <class, DataCopyMode, auto..., class... Args>         \
    void NAME(Args &&...)                                          \
    {                                                              \
        coc::sim::Gap("MicroAPI::" #NAME " with DATA_BLOCK_COPY"); \
    }
COC_SIM_BY_BLOCKS(LoadAlign)
COC_SIM_BY_BLOCKS(StoreAlign)
COC_SIM_BY_BLOCKS(DataCopy)
#undef COC_SIM_BY_BLOCKS

#define COC_SIM_UNALIGNED(PRE, LOAD, STORE, POST)                                     \
    template <class T>                                                                \
    void PRE(UnalignReg &held, __ubuf__ T *src)                                       \
    {                                                                                 \
        held.loadedBlock = reinterpret_cast<uint64_t>(src) / ONE_BLOCK_SIZE;          \
    }                                                                                 \
    template <class T, class U>                                                       \
    void LOAD(RegTensor<U> &dst, UnalignReg &held, __ubuf__ T *src)                   \
    {                                                                                 \
        LoadUnaligned(dst, held, coc::sim::isa::InUb(src), VECTOR_REG_WIDTH);         \
    }                                                                                 \
    template <class T, PostLiteral = PostLiteral::POST_MODE_UPDATE, class U>          \
    void LOAD(RegTensor<U> &dst, UnalignReg &held, __ubuf__ T *&src, uint32_t count)  \
    {                                                                                 \
        LoadUnaligned(dst, held, coc::sim::isa::InUb(src), count * sizeof(T));        \
        src += count;                                                                 \
    }                                                                                 \
    template <class T, PostLiteral = PostLiteral::POST_MODE_UPDATE, class U>          \
    void STORE(__ubuf__ T *&dst, RegTensor<U> &src, UnalignReg &held, uint32_t count) \
    {                                                                                 \
        StoreUnaligned(coc::sim::isa::InUb(dst), &src, held, count * sizeof(T));      \
        dst += count;                                                                 \
    }                                                                                 \
    template <class T, PostLiteral MODE = PostLiteral::POST_MODE_UPDATE>              \
    void POST(__ubuf__ T *&dst, UnalignReg &held, int32_t stride)                     \
    {                                                                                 \
        StoreUnaligned(coc::sim::isa::Stepped<MODE>(dst, stride), nullptr, held, 0);  \
    }
COC_SIM_UNALIGNED(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost)
COC_SIM_UNALIGNED(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost)
#undef COC_SIM_UNALIGNED

/// The simulator runs a vector function's loads and stores in order in any case.
template <MemType, MemType>
void LocalMemBar()
{
}

}  // namespace AscendC::Reg
