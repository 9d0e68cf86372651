// The cube's loads from L1, and Mmad.
#pragma once

#include "ascendc/data_copy.h"

namespace AscendC
{

struct LoadData2DParams
{
    LoadData2DParams() {}
    LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t id, uint16_t gap, bool transpose,
                     uint8_t mode)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(stride),
          sid(id),
          dstGap(gap),
          ifTranspose(transpose),
          addrMode(mode)
    {
    }

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2
{
    LoadData2DParamsV2() {}
    LoadData2DParamsV2(uint32_t mStart, uint32_t kStart, uint16_t mSteps, uint16_t kSteps, int32_t sourceStride,
                       uint16_t targetStride, bool transpose, uint8_t id)
        : mStartPosition(mStart),
          kStartPosition(kStart),
          mStep(mSteps),
          kStep(kSteps),
          srcStride(sourceStride),
          dstStride(targetStride),
          ifTranspose(transpose),
          sid(id)
    {
    }

    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

/// MX scales come in fractals of 16 rows by 2 scales. X counts them along the rows, and Y along K.
struct LoadData2DMxParams
{
    LoadData2DMxParams() {}
    LoadData2DMxParams(uint16_t xStart, uint16_t yStart, uint8_t xSteps, uint8_t ySteps, uint16_t sourceStride,
                       uint16_t targetStride)
        : xStartPosition(xStart),
          yStartPosition(yStart),
          xStep(xSteps),
          yStep(ySteps),
          srcStride(sourceStride),
          dstStride(targetStride)
    {
    }

    uint16_t xStartPosition = 0;
    uint16_t yStartPosition = 0;
    uint8_t xStep = 0;
    uint8_t yStep = 0;
    uint16_t srcStride = 0;
    uint16_t dstStride = 0;
};

struct LoadData2dTransposeParams
{
    LoadData2dTransposeParams() {}
    LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap, uint16_t fractalGap,
                              uint8_t mode = 0)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(stride),
          dstGap(gap),
          dstFracGap(fractalGap),
          addrMode(mode)
    {
    }

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint16_t dstGap = 0;
    uint16_t dstFracGap = 0;
    uint8_t addrMode = 0;
};

template <class T>
struct InitConstValueParams
{
    InitConstValueParams() {}
    InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value)
    {
    }

    uint16_t repeatTimes = 0;
    uint16_t blockNum = 0;
    uint16_t dstGap = 0;
    T initValue{};
};

struct MmadParams
{
    MmadParams() {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromBiasTable, bool fromZero)
        : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(fromBiasTable), cmatrixInitVal(fromZero)
    {
    }

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
    bool isBias = false;
    bool kDirectionAlign = false;
    bool disableGemv = false;
};

}  // namespace AscendC

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

void LoadFractals(const Operand &dst, const Operand &src, const AscendC::LoadData2DParams &params);
void LoadFractals(const Operand &dst, const Operand &src, const AscendC::LoadData2DParamsV2 &params);
void LoadSquares(const Operand &dst, const Operand &src, const AscendC::LoadData2dTransposeParams &params);
/// `matrix` is the place in L0A or L0B of the elements that the scales belong to.
void LoadMxScales(const Operand &matrix, const Operand &scales, const AscendC::LoadData2DMxParams &params);
void FillBlocks(const Operand &dst, const Bursts &bursts, uint64_t value);
void Mmad(const Operand &c, const Operand &a, const Operand &b, const Operand *bias, const AscendC::MmadParams &params,
          bool scaled);

template <class T>
constexpr bool IS_MX = false;
template <Scalar TYPE>
constexpr bool IS_MX<SmallFloat<TYPE, true>> = true;

template <class A, class B>
constexpr bool AreMx()
{
    static_assert(IS_MX<A> == IS_MX<B>, "Mmad takes MX types for both A and B, or for neither");
    return IS_MX<A>;
}

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

template <class T, template <class> class Source>
void LoadData(const LocalTensor<T> &dst, const Source<T> &src, const LoadData2DParams &params)
{
    coc::sim::isa::LoadFractals(dst, src, params);
}

template <class T, template <class> class Source>
void LoadData(const LocalTensor<T> &dst, const Source<T> &src, const LoadData2DParamsV2 &params)
{
    coc::sim::isa::LoadFractals(dst, src, params);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                           const LoadData2dTransposeParams &params)
{
    coc::sim::isa::LoadSquares(dst, src, params);
}

template <class T>
void Fill(const LocalTensor<T> &dst, const InitConstValueParams<T> &p)
{
    coc::sim::isa::FillBlocks(dst, {p.repeatTimes, p.blockNum, 0, p.dstGap}, coc::sim::isa::BitsOf(p.initValue));
}

template <class T>
void InitConstValue(const LocalTensor<T> &dst, const InitConstValueParams<T> &params)
{
    Fill(dst, params);
}

template <class C, class A, class B>
void Mmad(const LocalTensor<C> &c, const LocalTensor<A> &a, const LocalTensor<B> &b, const MmadParams &params)
{
    constexpr bool SCALED = coc::sim::isa::AreMx<A, B>();
    coc::sim::isa::Mmad(c, a, b, nullptr, params, SCALED);
}

template <class C, class A, class B, class Bias>
void Mmad(const LocalTensor<C> &c, const LocalTensor<A> &a, const LocalTensor<B> &b, const LocalTensor<Bias> &bias,
          const MmadParams &params)
{
    const coc::sim::isa::Operand row = bias;
    constexpr bool SCALED = coc::sim::isa::AreMx<A, B>();
    coc::sim::isa::Mmad(c, a, b, &row, params, SCALED);
}

// These choose the order in which the cube visits fractals, which changes only its speed.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

inline void SetHF32Mode(bool enabled)
{
    if (enabled)
    {
        coc::sim::Gap("SetHF32Mode(true)");
    }
}

}  // namespace AscendC
