// Sorting, as MoE routing uses it. A sorted list holds 8-byte records, a score and an index, highest score first.
#pragma once

#include "ascendc/tensor.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

/// Sorts each 32 elements or, given scratch space, all of them.
void SortRecords(const Operand &dst, const Operand &scores, const Operand &indices, const Operand *scratch,
                 int64_t repeats);
void MergeRecords(const Operand &dst, const Operand (&lists)[4], const uint16_t lengths[4], uint32_t taken[4],
                  uint16_t validBits, int32_t repeats, bool stopWhenOneEnds);
void SplitRecords(const Operand &scores, const Operand &indices, const Operand &src, int64_t repeats);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

template <class T>
struct MrgSortSrcList
{
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T> &first, const LocalTensor<T> &second, const LocalTensor<T> &third,
                   const LocalTensor<T> &fourth)
        : src1(first), src2(second), src3(third), src4(fourth)
    {
    }

    LocalTensor<T> src1, src2, src3, src4;
};

template <class T>
uint32_t GetSortLen(uint32_t records)
{
    return records * (8 / sizeof(T));
}

template <class T>
uint32_t GetSortOffset(uint32_t records)
{
    return GetSortLen<T>(records);
}

/// Both architectures sort scores as they are, so Ascend C's Concat moves no data either.
template <class T>
void Concat(LocalTensor<T> &concat, const LocalTensor<T> &src, const LocalTensor<T> &, int32_t)
{
    concat = src;
}

template <class T>
void Sort32(const LocalTensor<T> &dst, const LocalTensor<T> &scores, const LocalTensor<uint32_t> &indices,
            int32_t repeats)
{
    coc::sim::isa::SortRecords(dst, scores, indices, nullptr, repeats);
}

template <class T, bool FULL>
void Sort(const LocalTensor<T> &dst, const LocalTensor<T> &scores, const LocalTensor<uint32_t> &indices,
          LocalTensor<T> &scratch, int32_t repeats)
{
    const coc::sim::isa::Operand space = scratch;
    coc::sim::isa::SortRecords(dst, scores, indices, FULL ? &space : nullptr, repeats);
}

template <class T, bool STOP_WHEN_ONE_ENDS = false>
void MrgSort(const LocalTensor<T> &dst, const MrgSortSrcList<T> &lists, const uint16_t lengths[4], uint32_t taken[4],
             uint16_t validBits, int32_t repeats)
{
    coc::sim::isa::MergeRecords(dst, {lists.src1, lists.src2, lists.src3, lists.src4}, lengths, taken, validBits,
                                repeats, STOP_WHEN_ONE_ENDS);
}

template <class T>
void Extract(const LocalTensor<T> &scores, const LocalTensor<uint32_t> &indices, const LocalTensor<T> &sorted,
             int32_t repeats)
{
    coc::sim::isa::SplitRecords(scores, indices, sorted, repeats);
}

}  // namespace AscendC
