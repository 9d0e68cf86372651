// DataCopy and DataCopyPad. Fields are as narrow as Ascend C's, so a value that is too wide is cut as it is there.
#pragma once

#include "ascendc/tensor.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

/// `count` runs of `length`, with gaps between them. The units depend on the instruction and the memory.
struct Bursts
{
    int64_t count, length, srcGap, dstGap;
};

struct Padding
{
    bool hasValue;
    uint8_t left, right;
    uint64_t value;
};

/// Matrices of n x d elements, on their way into fractals.
struct ToFractals
{
    int64_t matrices, n, d, srcMatrixStride, srcStride, dstC0Stride, dstNStride, dstMatrixStride;
};

void CopyElements(const Operand &dst, const Operand &src, uint32_t count);
void CopyBlocks(const Operand &dst, const Operand &src, const Bursts &bursts);
void CopyInPadded(const Operand &dst, const Operand &src, const Bursts &bursts, const Padding &padding);
void CopyOutPadded(const Operand &dst, const Operand &src, const Bursts &bursts);
void CopyNdToNz(const Operand &dst, const Operand &src, const ToFractals &shape);
void CopyDnToNz(const Operand &dst, const Operand &src, const ToFractals &shape);
void SetPadRegister(uint64_t value);

template <class T>
uint64_t BitsOf(const T &value)
{
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

struct DataCopyParams
{
    DataCopyParams() {}
    DataCopyParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint16_t targetGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap)
    {
    }

    operator coc::sim::isa::Bursts() const { return {blockCount, blockLen, srcStride, dstStride}; }

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union
    {
        uint16_t srcStride = 0;
        uint16_t srcGap;
    };
    union
    {
        uint16_t dstStride = 0;
        uint16_t dstGap;
    };
};

struct DataCopyExtParams
{
    using Stride = std::conditional_t<COC_SIM_ASCEND950, int64_t, uint32_t>;

    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t count, uint32_t length, Stride sourceGap, Stride targetGap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap), rsv(reserved)
    {
    }

    operator coc::sim::isa::Bursts() const { return {blockCount, blockLen, srcStride, dstStride}; }

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    Stride srcStride = 0;
    Stride dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams
{
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }

    operator coc::sim::isa::Padding() const
    {
        return {isPad, leftPadding, rightPadding, coc::sim::isa::BitsOf(paddingValue)};
    }

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue{};
};
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

struct Nd2NzParams
{
    using Wide = std::conditional_t<COC_SIM_ASCEND950, uint32_t, uint16_t>;
    using Wider = std::conditional_t<COC_SIM_ASCEND950, uint64_t, uint16_t>;

    Nd2NzParams() {}
    Nd2NzParams(uint16_t matrices, uint16_t n, Wide d, Wider srcMatrixStride, Wider srcRowStride, uint16_t c0Stride,
                uint16_t nStride, Wide dstMatrixStride)
        : ndNum(matrices),
          nValue(n),
          dValue(d),
          srcNdMatrixStride(srcMatrixStride),
          srcDValue(srcRowStride),
          dstNzC0Stride(c0Stride),
          dstNzNStride(nStride),
          dstNzMatrixStride(dstMatrixStride)
    {
    }

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    Wide dValue = 0;
    Wider srcNdMatrixStride = 0;
    Wider srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    Wide dstNzMatrixStride = 0;
};

struct Dn2NzParams
{
    Dn2NzParams() {}
    Dn2NzParams(uint16_t matrices, uint16_t n, uint32_t d, uint64_t srcMatrixStride, uint64_t srcRowStride,
                uint16_t c0Stride, uint16_t nStride, uint32_t dstMatrixStride)
        : dnNum(matrices),
          nValue(n),
          dValue(d),
          srcDnMatrixStride(srcMatrixStride),
          srcDValue(srcRowStride),
          dstNzC0Stride(c0Stride),
          dstNzNStride(nStride),
          dstNzMatrixStride(dstMatrixStride)
    {
    }

    uint16_t dnNum = 0;
    uint16_t nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0;
    uint64_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

#define COC_SIM_DATA_COPY(Dst, Src)                                                   \
    template <class T>                                                                \
    void DataCopy(const Dst<T> &dst, const Src<T> &src, uint32_t count)               \
    {                                                                                 \
        coc::sim::isa::CopyElements(dst, src, count);                                 \
    }                                                                                 \
    template <class T>                                                                \
    void DataCopy(const Dst<T> &dst, const Src<T> &src, const DataCopyParams &params) \
    {                                                                                 \
        coc::sim::isa::CopyBlocks(dst, src, params);                                  \
    }
COC_SIM_DATA_COPY(LocalTensor, GlobalTensor)
COC_SIM_DATA_COPY(GlobalTensor, LocalTensor)
COC_SIM_DATA_COPY(LocalTensor, LocalTensor)
#undef COC_SIM_DATA_COPY

/// From L1 to the bias table, widening on the way.
template <class T, class U, class = std::enable_if_t<!std::is_same_v<T, U>>>
void DataCopy(const LocalTensor<T> &dst, const LocalTensor<U> &src, const DataCopyParams &params)
{
    coc::sim::isa::CopyBlocks(dst, src, params);
}

template <class T, template <class> class Source>
void DataCopy(const LocalTensor<T> &dst, const Source<T> &src, const Nd2NzParams &p)
{
    coc::sim::isa::CopyNdToNz(
        dst, src,
        {p.ndNum, p.nValue, p.dValue, static_cast<int64_t>(p.srcNdMatrixStride), static_cast<int64_t>(p.srcDValue),
         p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride});
}

template <class T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const Dn2NzParams &p)
{
    coc::sim::isa::CopyDnToNz(
        dst, src,
        {p.dnNum, p.nValue, p.dValue, static_cast<int64_t>(p.srcDnMatrixStride), static_cast<int64_t>(p.srcDValue),
         p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride});
}

#define COC_SIM_DATA_COPY_PAD(Params, PadParams)                                                  \
    template <class T>                                                                            \
    void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const Params &params, \
                     const PadParams &padding)                                                    \
    {                                                                                             \
        coc::sim::isa::CopyInPadded(dst, src, params, padding);                                   \
    }                                                                                             \
    template <class T>                                                                            \
    void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const Params &params) \
    {                                                                                             \
        coc::sim::isa::CopyOutPadded(dst, src, params);                                           \
    }
COC_SIM_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
COC_SIM_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
#undef COC_SIM_DATA_COPY_PAD

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value)
{
    coc::sim::isa::SetPadRegister(coc::sim::isa::BitsOf(value));
}

}  // namespace AscendC
