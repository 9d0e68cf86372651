// Comparing into a mask with a bit per element, and selecting by such a mask.
#pragma once

#include "ascendc/vector.h"

namespace AscendC
{

enum class CMPMODE : uint8_t
{
    LT,
    GT,
    EQ,
    LE,
    GE,
    NE
};

enum class SELMODE : uint8_t
{
    VSEL_CMPMASK_SPR,
    VSEL_TENSOR_SCALAR_MODE,
    VSEL_TENSOR_TENSOR_MODE
};

}  // namespace AscendC

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

// The second source is `src1`, or `scalar` if that is null.
void CompareLanes(const char *name, const Iteration &iteration, const Operand &bits, const Strided &src0,
                  const Strided *src1, const void *scalar, AscendC::CMPMODE mode);
void SelectLanes(const Iteration &iteration, const Strided &dst, const Operand &bits, const Strided &src0,
                 const Strided *src1, const void *scalar, AscendC::SELMODE mode);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

template <class T, class U>
void Compare(const LocalTensor<U> &bits, const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE mode,
             uint32_t count)
{
    const coc::sim::isa::Strided b{src1};
    coc::sim::isa::CompareLanes("Compare", count, bits, {src0}, &b, nullptr, mode);
}

template <class T, class U, bool SETS_MASK = true>
void Compare(const LocalTensor<U> &bits, const LocalTensor<T> &src0, const LocalTensor<T> &src1, CMPMODE mode,
             coc::sim::isa::Mask mask, int64_t repeats, const BinaryRepeatParams &p)
{
    const coc::sim::isa::Strided a{src0, p.src0BlkStride, p.src0RepStride}, b{src1, p.src1BlkStride, p.src1RepStride};
    coc::sim::isa::CompareLanes("Compare", {mask, repeats, SETS_MASK}, bits, a, &b, nullptr, mode);
}

template <class T, bool = true>
void Compare(const LocalTensor<T> &, const LocalTensor<T> &, CMPMODE, coc::sim::isa::Mask, const BinaryRepeatParams &)
{
    coc::sim::Gap("Compare into the CMPMASK register");
}

#define COC_SIM_COMPARE_WITH_SCALAR(NAME)                                                                              \
    template <class T, class U>                                                                                        \
    void NAME(const LocalTensor<U> &bits, const LocalTensor<T> &src, T scalar, CMPMODE mode, uint32_t count)           \
    {                                                                                                                  \
        coc::sim::isa::CompareLanes(#NAME, count, bits, {src}, nullptr, &scalar, mode);                                \
    }                                                                                                                  \
    template <class T, class U, bool SETS_MASK = true>                                                                 \
    void NAME(const LocalTensor<U> &bits, const LocalTensor<T> &src, T scalar, CMPMODE mode, coc::sim::isa::Mask mask, \
              int64_t repeats, const UnaryRepeatParams &p)                                                             \
    {                                                                                                                  \
        const coc::sim::isa::Strided a{src, p.srcBlkStride, p.srcRepStride};                                           \
        coc::sim::isa::CompareLanes(#NAME, {mask, repeats, SETS_MASK}, bits, a, nullptr, &scalar, mode);               \
    }
COC_SIM_COMPARE_WITH_SCALAR(CompareScalar)
COC_SIM_COMPARE_WITH_SCALAR(Compares)
#undef COC_SIM_COMPARE_WITH_SCALAR

template <class T, class U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE mode, uint32_t count)
{
    const coc::sim::isa::Strided b{src1};
    coc::sim::isa::SelectLanes(count, {dst}, bits, {src0}, &b, nullptr, mode);
}

template <class T, class U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0, T scalar, SELMODE mode,
            uint32_t count)
{
    coc::sim::isa::SelectLanes(count, {dst}, bits, {src0}, nullptr, &scalar, mode);
}

// Select's isSetMask is reserved: it always sets the mask.

template <class T, class U, bool = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0,
            const LocalTensor<T> &src1, SELMODE mode, coc::sim::isa::Mask mask, int64_t repeats,
            const BinaryRepeatParams &p)
{
    const coc::sim::isa::Strided a{src0, p.src0BlkStride, p.src0RepStride}, b{src1, p.src1BlkStride, p.src1RepStride};
    coc::sim::isa::SelectLanes({mask, repeats, true}, {dst, p.dstBlkStride, p.dstRepStride}, bits, a, &b, nullptr,
                               mode);
}

template <class T, class U, bool = true>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &bits, const LocalTensor<T> &src0, T scalar, SELMODE mode,
            coc::sim::isa::Mask mask, int64_t repeats, const BinaryRepeatParams &p)
{
    const coc::sim::isa::Strided a{src0, p.src0BlkStride, p.src0RepStride};
    coc::sim::isa::SelectLanes({mask, repeats, true}, {dst, p.dstBlkStride, p.dstRepStride}, bits, a, nullptr, &scalar,
                               mode);
}

template <class T, class U>
void Select(const LocalTensor<T> &, const LocalTensor<U> &, const LocalTensor<T> &, int64_t, const BinaryRepeatParams &)
{
    coc::sim::Gap("Select by the CMPMASK register");
}

template <class T, SELMODE>
void Select(const LocalTensor<T> &, const LocalTensor<T> &, const LocalTensor<T> &, int64_t, const BinaryRepeatParams &)
{
    coc::sim::Gap("Select by the CMPMASK register");
}

}  // namespace AscendC
