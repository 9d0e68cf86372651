// Computing on Ascend950's vector registers. As in Ascend C, the registers' own type counts, whatever T is given.
#pragma once

#include "ascendc/compare.h"
#include "ascendc/registers.h"

namespace AscendC::Reg
{

// clang-format off
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class ReduceType { SUM, MAX, MIN };
// clang-format on

struct CastTrait
{
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

}  // namespace AscendC::Reg

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

/// A register and the type of its elements.
struct Typed
{
    template <class T>
    Typed(AscendC::Reg::RegTensor<T> &tensor) : data(tensor), element(OperandOf<T>(Memory::COUNT, 0))
    {
    }

    VectorRegister &data;
    Operand element;
};

/// Lanes that are off become zero, unless it `merges`.
struct Masked
{
    Masked(const MaskLanes &lanes, AscendC::Reg::MaskMergeMode mode)
        : lanes(lanes), merges(mode == AscendC::Reg::MaskMergeMode::MERGING)
    {
    }

    const MaskLanes &lanes;
    bool merges;
};

enum class MaskOp : uint8_t
{
    And,
    Or,
    Xor,
    Not
};

// `scalar` points to a value of the registers' type, which stands in for a second source.
void ComputeRegister(VectorOp op, const Typed &dst, VectorRegister *src0, VectorRegister *src1, const void *scalar,
                     const Masked &mask);
void CompareRegister(AscendC::CMPMODE mode, MaskLanes &dst, const Typed &src0, VectorRegister *src1, const void *scalar,
                     const MaskLanes &mask);
void CombineMasks(MaskOp op, MaskLanes &dst, const MaskLanes &src0, const MaskLanes &src1, const MaskLanes &mask);
void SelectRegister(const Typed &dst, const VectorRegister &src0, const VectorRegister &src1, const MaskLanes &mask);
void ReduceBlocksOfRegister(AscendC::Reg::ReduceType type, const Typed &dst, VectorRegister &src,
                            const MaskLanes &mask);
void ConvertRegister(const Typed &dst, const Typed &src, const AscendC::Reg::CastTrait &trait, const MaskLanes &mask);
void TruncateRegister(const Typed &dst, VectorRegister &src, AscendC::RoundMode mode, const MaskLanes &mask);
void InterleaveRegisters(bool undoes, const Typed &dst0, VectorRegister &dst1, const VectorRegister &src0,
                         const VectorRegister &src1);
void PackRegister(const Typed &dst, const Typed &src, AscendC::Reg::HighLowPart part);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC::Reg
{

#define COC_SIM_BINARY(NAME)                                                                      \
    template <class T = DefaultType, MaskMergeMode MODE = MaskMergeMode::ZEROING, class U>        \
    void NAME(RegTensor<U> &dst, RegTensor<U> &src0, RegTensor<U> &src1, MaskReg &mask)           \
    {                                                                                             \
        ComputeRegister(coc::sim::isa::VectorOp::NAME, dst, &src0, &src1, nullptr, {mask, MODE}); \
    }
COC_SIM_BINARY(Add)
COC_SIM_BINARY(Sub)
COC_SIM_BINARY(Mul)
COC_SIM_BINARY(Div)
COC_SIM_BINARY(Max)
COC_SIM_BINARY(Min)
COC_SIM_BINARY(And)
COC_SIM_BINARY(Or)
#undef COC_SIM_BINARY

#define COC_SIM_WITH_SCALAR(NAME, OP)                                                               \
    template <class T = DefaultType, class S, MaskMergeMode MODE = MaskMergeMode::ZEROING, class U> \
    void NAME(RegTensor<U> &dst, RegTensor<U> &src, S scalar, MaskReg &mask)                        \
    {                                                                                               \
        const U value = static_cast<U>(scalar);                                                     \
        ComputeRegister(coc::sim::isa::VectorOp::OP, dst, &src, nullptr, &value, {mask, MODE});     \
    }
COC_SIM_WITH_SCALAR(Adds, Adds)
COC_SIM_WITH_SCALAR(Muls, Muls)
COC_SIM_WITH_SCALAR(Maxs, Maxs)
COC_SIM_WITH_SCALAR(Mins, Mins)
COC_SIM_WITH_SCALAR(ShiftLefts, ShiftLeft)
COC_SIM_WITH_SCALAR(ShiftRights, ShiftRight)
#undef COC_SIM_WITH_SCALAR

#define COC_SIM_UNARY(NAME, OP, DEFAULT)                                                         \
    template <class T = DefaultType, MaskMergeMode MODE = MaskMergeMode::DEFAULT, class U>       \
    void NAME(RegTensor<U> &dst, RegTensor<U> &src, MaskReg &mask)                               \
    {                                                                                            \
        ComputeRegister(coc::sim::isa::VectorOp::OP, dst, &src, nullptr, nullptr, {mask, MODE}); \
    }
COC_SIM_UNARY(Abs, Abs, ZEROING)
COC_SIM_UNARY(Relu, Relu, ZEROING)
COC_SIM_UNARY(Exp, Exp, ZEROING)
COC_SIM_UNARY(Ln, Ln, ZEROING)
COC_SIM_UNARY(Sqrt, Sqrt, ZEROING)
COC_SIM_UNARY(Not, Not, ZEROING)
COC_SIM_UNARY(Move, Copy, MERGING)
COC_SIM_UNARY(Copy, Copy, MERGING)
#undef COC_SIM_UNARY

template <class T = DefaultType, MaskMergeMode MODE = MaskMergeMode::ZEROING, class S, class U>
void Duplicate(RegTensor<U> &dst, S scalar, MaskReg &mask)
{
    const U value = static_cast<U>(scalar);
    ComputeRegister(coc::sim::isa::VectorOp::Duplicate, dst, nullptr, nullptr, &value, {mask, MODE});
}

template <class T = DefaultType, auto..., class U>
void Duplicate(RegTensor<U> &, RegTensor<U> &, MaskReg &)
{
    coc::sim::Gap("MicroAPI::Duplicate from a register");
}

template <class T = DefaultType, class S, class U>
void Duplicate(RegTensor<U> &dst, S scalar)
{
    MaskReg all = CreateMask<U>();
    Duplicate(dst, scalar, all);
}

template <class T = DefaultType, CMPMODE MODE = CMPMODE::EQ, class U>
void Compare(MaskReg &dst, RegTensor<U> &src0, RegTensor<U> &src1, MaskReg &mask)
{
    CompareRegister(MODE, dst, src0, &src1, nullptr, mask);
}

template <class T = DefaultType, CMPMODE MODE = CMPMODE::EQ, class U, class S>
void Compares(MaskReg &dst, RegTensor<U> &src, S scalar, MaskReg &mask)
{
    const U value = static_cast<U>(scalar);
    CompareRegister(MODE, dst, src, nullptr, &value, mask);
}

template <class T = DefaultType, CMPMODE MODE = CMPMODE::EQ, class U, class S>
void CompareScalar(MaskReg &dst, RegTensor<U> &src, S scalar, MaskReg &mask)
{
    Compares<T, MODE>(dst, src, scalar, mask);
}

template <class T = DefaultType, class U>
void Select(RegTensor<U> &dst, RegTensor<U> &src0, RegTensor<U> &src1, MaskReg &mask)
{
    SelectRegister(dst, src0, src1, mask);
}

#define COC_SIM_ON_MASKS(NAME, OP)                                              \
    inline void NAME(MaskReg &dst, MaskReg &src0, MaskReg &src1, MaskReg &mask) \
    {                                                                           \
        CombineMasks(coc::sim::isa::MaskOp::OP, dst, src0, src1, mask);         \
    }
COC_SIM_ON_MASKS(And, And)
COC_SIM_ON_MASKS(MaskAnd, And)
COC_SIM_ON_MASKS(Or, Or)
COC_SIM_ON_MASKS(MaskOr, Or)
COC_SIM_ON_MASKS(MaskXor, Xor)
#undef COC_SIM_ON_MASKS

inline void Not(MaskReg &dst, MaskReg &src, MaskReg &mask)
{
    CombineMasks(coc::sim::isa::MaskOp::Not, dst, src, src, mask);
}
inline void MaskNot(MaskReg &dst, MaskReg &src, MaskReg &mask) { Not(dst, src, mask); }

template <ReduceType TYPE = ReduceType::SUM, class T = DefaultType, class U>
void ReduceDataBlock(RegTensor<U> &dst, RegTensor<U> &src, MaskReg &mask)
{
    ReduceBlocksOfRegister(TYPE, dst, src, mask);
}

#define COC_SIM_BY_BLOCK(NAME, TYPE)                               \
    template <class T = DefaultType, class U>                      \
    void NAME(RegTensor<U> &dst, RegTensor<U> &src, MaskReg &mask) \
    {                                                              \
        ReduceBlocksOfRegister(ReduceType::TYPE, dst, src, mask);  \
    }
COC_SIM_BY_BLOCK(ReduceSumWithDataBlock, SUM)
COC_SIM_BY_BLOCK(ReduceMaxWithDataBlock, MAX)
COC_SIM_BY_BLOCK(ReduceMinWithDataBlock, MIN)
#undef COC_SIM_BY_BLOCK

template <class, class, const CastTrait &TRAIT, class To, class From>
void Cast(RegTensor<To> &dst, RegTensor<From> &src, MaskReg &mask)
{
    ConvertRegister(dst, src, TRAIT, mask);
}

template <class T = DefaultType, RoundMode ROUNDING = RoundMode::CAST_NONE, MaskMergeMode = MaskMergeMode::ZEROING,
          class U>
void Truncate(RegTensor<U> &dst, RegTensor<U> &src, MaskReg &mask)
{
    TruncateRegister(dst, src, ROUNDING, mask);
}

template <class T = DefaultType, class U>
void Interleave(RegTensor<U> &dst0, RegTensor<U> &dst1, RegTensor<U> &src0, RegTensor<U> &src1)
{
    InterleaveRegisters(false, dst0, dst1, src0, src1);
}

template <class T = DefaultType, class U>
void DeInterleave(RegTensor<U> &dst0, RegTensor<U> &dst1, RegTensor<U> &src0, RegTensor<U> &src1)
{
    InterleaveRegisters(true, dst0, dst1, src0, src1);
}

template <class = DefaultType, class = DefaultType, HighLowPart PART = HighLowPart::LOWEST, class To, class From>
void Pack(RegTensor<To> &dst, RegTensor<From> &src)
{
    PackRegister(dst, src, PART);
}

// CATLASS mentions these.
COC_SIM_GAP_IN("MicroAPI::", ShiftLeft)
COC_SIM_GAP_IN("MicroAPI::", ShiftRight)

}  // namespace AscendC::Reg
