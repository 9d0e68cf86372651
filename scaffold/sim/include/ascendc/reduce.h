// Vector reductions: over each block, each repeat, or everything.
#pragma once

#include "ascendc/vector.h"

namespace AscendC
{

enum class ReduceOrder : uint8_t
{
    ORDER_VALUE_INDEX,
    ORDER_INDEX_VALUE,
    ORDER_ONLY_VALUE,
    ORDER_ONLY_INDEX
};

}  // namespace AscendC

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

enum class Reduction : uint8_t
{
    Sum,
    Max,
    Min
};

void ReduceBlocks(const char *name, Reduction kind, const Iteration &iteration, const Operand &dst, int64_t dstStride,
                  const Strided &src);
void ReduceRepeats(const char *name, Reduction kind, const Iteration &iteration, const Operand &dst, int64_t dstStride,
                   const Strided &src, AscendC::ReduceOrder order);
void ReduceAll(const char *name, Reduction kind, const Operand &dst, const Operand &src, const Operand &scratch,
               int32_t count, bool withIndex);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

#define COC_SIM_REDUCTION(KIND, DEFAULT_ORDER)                                                                         \
    template <class T, bool SETS_MASK = true>                                                                          \
    void BlockReduce##KIND(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t repeats,                      \
                           coc::sim::isa::Mask mask, int32_t dstStride, uint32_t blockStride, uint32_t repeatStride)   \
    {                                                                                                                  \
        ReduceBlocks("BlockReduce" #KIND, coc::sim::isa::Reduction::KIND, {mask, repeats, SETS_MASK}, dst, dstStride,  \
                     {src, blockStride, repeatStride});                                                                \
    }                                                                                                                  \
    template <class T, bool SETS_MASK = true>                                                                          \
    void WholeReduce##KIND(const LocalTensor<T> &dst, const LocalTensor<T> &src, coc::sim::isa::Mask mask,             \
                           int32_t repeats, int32_t dstStride, uint32_t blockStride, uint32_t repeatStride,            \
                           ReduceOrder order = ReduceOrder::DEFAULT_ORDER)                                             \
    {                                                                                                                  \
        ReduceRepeats("WholeReduce" #KIND, coc::sim::isa::Reduction::KIND, {mask, repeats, SETS_MASK}, dst, dstStride, \
                      {src, blockStride, repeatStride}, order);                                                        \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void Reduce##KIND(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<T> &scratch,             \
                      int32_t count, bool withIndex = false)                                                           \
    {                                                                                                                  \
        ReduceAll("Reduce" #KIND, coc::sim::isa::Reduction::KIND, dst, src, scratch, count, withIndex);                \
    }
COC_SIM_REDUCTION(Sum, ORDER_ONLY_VALUE)
COC_SIM_REDUCTION(Max, ORDER_VALUE_INDEX)
COC_SIM_REDUCTION(Min, ORDER_VALUE_INDEX)
#undef COC_SIM_REDUCTION

}  // namespace AscendC
