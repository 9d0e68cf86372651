// Names that CATLASS's and CATCCOS's headers mention, and that the simulator does not model.
// A kernel may be compiled with them. Executing one ends the run as a gap.
#pragma once

#include "ascendc/cube.h"

namespace coc::sim::isa
{

/// Stands for any argument or result of an instruction that is not modelled.
struct Anything
{
    Anything() = default;

    template <class... Args>
    Anything(const Args &...)
    {
    }

    template <class T>
    operator T() const;
};

template <class T>
Anything::operator T() const
{
    Gap("a value from an instruction that is not modelled");
}

}  // namespace coc::sim::isa

// Three overloads, since template arguments may be values, a type and values, or two types and values.
#define COC_SIM_GAP_OVERLOAD(NAME, LABEL, ...) \
    template <__VA_ARGS__, class... Args>      \
    coc::sim::isa::Anything NAME(Args &&...)   \
    {                                          \
        coc::sim::Gap(LABEL #NAME);            \
    }
#define COC_SIM_GAP_IN(LABEL, NAME)                   \
    COC_SIM_GAP_OVERLOAD(NAME, LABEL, auto...)        \
    COC_SIM_GAP_OVERLOAD(NAME, LABEL, class, auto...) \
    COC_SIM_GAP_OVERLOAD(NAME, LABEL, class, class, auto...)
#define COC_SIM_GAP(NAME) COC_SIM_GAP_IN("", NAME)

namespace AscendC
{

// Convolution and sparse loads.

enum class FmatrixMode : uint8_t
{
    FMATRIX_LEFT,
    FMATRIX_RIGHT
};

struct IsResetLoad3dConfig
{
    bool isSetFMatrix = true;
    bool isSetPadding = true;
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

template <class T>
struct LoadData3DParamsV2 : coc::sim::isa::Anything
{
    using Anything::Anything;

    uint8_t padList[4];
    uint16_t l1H, l1W, channelSize, kExtension, mExtension, kStartPt, mStartPt;
    uint8_t strideW, strideH, filterW, filterH, dilationFilterW, dilationFilterH;
    bool enTranspose, enSmallK, filterSizeW, filterSizeH, fMatrixCtrl;
    T padValue;
};

struct LoadData3DParamsV2Pro
{
    uint16_t channelSize;
    bool enTranspose, enSmallK, filterSizeW, filterSizeH, fMatrixCtrl;
    uint64_t extConfig, filterConfig;
};

template <class T, const IsResetLoad3dConfig & = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T> &, const LocalTensor<T> &, const LoadData3DParamsV2<T> &)
{
    coc::sim::Gap("LoadData with LoadData3DParamsV2");
}

template <class T>
void LoadData(const LocalTensor<T> &, const LocalTensor<T> &, const LoadData3DParamsV2Pro &)
{
    coc::sim::Gap("LoadData with LoadData3DParamsV2Pro");
}

COC_SIM_GAP(SetFmatrix)
COC_SIM_GAP(Load3DSetFMatrixCal)
COC_SIM_GAP(LoadDataWithSparse)
COC_SIM_GAP(MmadWithSparse)

// Vector instructions, and Ascend C's library of functions that are built on them.

struct TransDataTo5HDParams : coc::sim::isa::Anything
{
    using Anything::Anything;

    bool dstHighHalf, srcHighHalf;
    uint8_t repeatTimes;
    uint16_t dstRepStride, srcRepStride;
};

COC_SIM_GAP(TransDataTo5HD)
COC_SIM_GAP(Transpose)
COC_SIM_GAP(RepeatReduceSum)
COC_SIM_GAP(PairReduceSum)
COC_SIM_GAP(GatherMask)
COC_SIM_GAP(FusedMulAdd)
COC_SIM_GAP(Gelu)

// Scalar atomics and debugging.

COC_SIM_GAP(AtomicAdd)
COC_SIM_GAP(DumpTensor)

namespace Mutex
{
COC_SIM_GAP_IN("Mutex::", Lock)
COC_SIM_GAP_IN("Mutex::", Unlock)
}  // namespace Mutex

}  // namespace AscendC
