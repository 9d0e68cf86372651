// Element-wise vector instructions, each in its count form and its mask-and-repeat form.
#pragma once

#include "ascendc/data_copy.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

/// A mask argument: a number of lanes, or two words with a bit per lane.
struct Mask
{
    Mask(uint64_t lanes) : perBit(false), low(lanes), high(0) {}
    Mask(const uint64_t *words) : perBit(true), low(words[0]), high(words[1]) {}

    bool perBit;
    uint64_t low, high;
};

/// Which elements an instruction visits.
struct Iteration
{
    /// The count form.
    Iteration(int64_t count, bool setsMask = true) : byCount(true), setsMask(setsMask), mask(count), repeats(0) {}
    Iteration(Mask mask, int64_t repeats, bool setsMask)
        : byCount(false), setsMask(setsMask), mask(mask), repeats(repeats)
    {
    }

    bool byCount;
    bool setsMask;
    Mask mask;
    int64_t repeats;
};

/// Strides are in blocks of 32 bytes. The count form ignores them.
struct Strided
{
    Operand tensor;
    uint32_t blockStride = 1;
    uint32_t repeatStride = 8;
};

enum class VectorOp : uint8_t
{
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    And,
    Or,
    MulAddDst,
    Adds,
    Muls,
    Maxs,
    Mins,
    LeakyRelu,
    Axpy,
    ShiftLeft,
    ShiftRight,
    Relu,
    Abs,
    Exp,
    Ln,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Not,
    Copy,
    Duplicate,
    ArithProgression
};

/// Sources that an instruction does not have are null. `scalar` points to values of the target's type.
void Elementwise(VectorOp op, const Iteration &iteration, const Strided &dst, const Strided *src0, const Strided *src1,
                 const void *scalar);
void Convert(const Iteration &iteration, const Strided &dst, const Strided &src, AscendC::RoundMode mode);
void Broadcast(const Strided &dst, const Operand &src, int64_t repeats);
void GatherElements(const Iteration &iteration, const Strided &dst, const Operand &src, const Operand &offsets,
                    uint32_t base);
void SetMaskRegister(Mask mask, bool asCount);
void SetCounterMode(bool on);
void SetDequantScale(float scale);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

namespace AscendC
{

struct BinaryRepeatParams
{
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat)
    {
    }

    uint8_t dstBlkStride = 1;
    uint8_t src0BlkStride = 1;
    uint8_t src1BlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t src0RepStride = 8;
    uint8_t src1RepStride = 8;
};

struct UnaryRepeatParams
{
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat)
        : dstBlkStride(dstBlock), srcBlkStride(srcBlock), dstRepStride(dstRepeat), srcRepStride(srcRepeat)
    {
    }

    uint16_t dstBlkStride = 1;
    uint16_t srcBlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t srcRepStride = 8;
};

struct BrcbRepeatParams
{
    BrcbRepeatParams() {}
    BrcbRepeatParams(uint16_t dstBlock, uint16_t dstRepeat) : dstBlkStride(dstBlock), dstRepStride(dstRepeat) {}

    uint16_t dstBlkStride = 1;
    uint16_t dstRepStride = 8;
};

struct CopyRepeatParams
{
    CopyRepeatParams() {}
    CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat)
        : dstStride(dstBlock), srcStride(srcBlock), dstRepeatSize(dstRepeat), srcRepeatSize(srcRepeat)
    {
    }

    uint16_t dstStride = 0;
    uint16_t srcStride = 0;
    uint16_t dstRepeatSize = 8;
    uint16_t srcRepeatSize = 8;
};

// Ascend C takes `repeats` as a uint8_t and so wraps 256 to 0. Here it is wider, so that this can be reported.

#define COC_SIM_BINARY(NAME)                                                                                          \
    template <class T>                                                                                                \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1, int32_t count)       \
    {                                                                                                                 \
        const coc::sim::isa::Strided a{src0}, b{src1};                                                                \
        Elementwise(coc::sim::isa::VectorOp::NAME, count, {dst}, &a, &b, nullptr);                                    \
    }                                                                                                                 \
    template <class T, bool SETS_MASK = true>                                                                         \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src0, const LocalTensor<T> &src1,                      \
              coc::sim::isa::Mask mask, int64_t repeats, const BinaryRepeatParams &p)                                 \
    {                                                                                                                 \
        const coc::sim::isa::Strided a{src0, p.src0BlkStride, p.src0RepStride};                                       \
        const coc::sim::isa::Strided b{src1, p.src1BlkStride, p.src1RepStride};                                       \
        Elementwise(coc::sim::isa::VectorOp::NAME, {mask, repeats, SETS_MASK}, {dst, p.dstBlkStride, p.dstRepStride}, \
                    &a, &b, nullptr);                                                                                 \
    }
COC_SIM_BINARY(Add)
COC_SIM_BINARY(Sub)
COC_SIM_BINARY(Mul)
COC_SIM_BINARY(Div)
COC_SIM_BINARY(Max)
COC_SIM_BINARY(Min)
COC_SIM_BINARY(And)
COC_SIM_BINARY(Or)
COC_SIM_BINARY(MulAddDst)
#undef COC_SIM_BINARY

#define COC_SIM_WITH_SCALAR(NAME)                                                                                     \
    template <class T, bool SETS_MASK = true>                                                                         \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, T scalar, int32_t count)                          \
    {                                                                                                                 \
        const coc::sim::isa::Strided a{src};                                                                          \
        Elementwise(coc::sim::isa::VectorOp::NAME, {count, SETS_MASK}, {dst}, &a, nullptr, &scalar);                  \
    }                                                                                                                 \
    template <class T, bool SETS_MASK = true>                                                                         \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, T scalar, coc::sim::isa::Mask mask,               \
              int64_t repeats, const UnaryRepeatParams &p)                                                            \
    {                                                                                                                 \
        const coc::sim::isa::Strided a{src, p.srcBlkStride, p.srcRepStride};                                          \
        Elementwise(coc::sim::isa::VectorOp::NAME, {mask, repeats, SETS_MASK}, {dst, p.dstBlkStride, p.dstRepStride}, \
                    &a, nullptr, &scalar);                                                                            \
    }
COC_SIM_WITH_SCALAR(Adds)
COC_SIM_WITH_SCALAR(Muls)
COC_SIM_WITH_SCALAR(Maxs)
COC_SIM_WITH_SCALAR(Mins)
COC_SIM_WITH_SCALAR(LeakyRelu)
COC_SIM_WITH_SCALAR(Axpy)
COC_SIM_WITH_SCALAR(ShiftLeft)
COC_SIM_WITH_SCALAR(ShiftRight)
#undef COC_SIM_WITH_SCALAR

#define COC_SIM_UNARY(NAME)                                                                                           \
    template <class T>                                                                                                \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t count)                                    \
    {                                                                                                                 \
        const coc::sim::isa::Strided a{src};                                                                          \
        Elementwise(coc::sim::isa::VectorOp::NAME, count, {dst}, &a, nullptr, nullptr);                               \
    }                                                                                                                 \
    template <class T, bool SETS_MASK = true>                                                                         \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &src, coc::sim::isa::Mask mask, int64_t repeats,        \
              const UnaryRepeatParams &p)                                                                             \
    {                                                                                                                 \
        const coc::sim::isa::Strided a{src, p.srcBlkStride, p.srcRepStride};                                          \
        Elementwise(coc::sim::isa::VectorOp::NAME, {mask, repeats, SETS_MASK}, {dst, p.dstBlkStride, p.dstRepStride}, \
                    &a, nullptr, nullptr);                                                                            \
    }
COC_SIM_UNARY(Relu)
COC_SIM_UNARY(Abs)
COC_SIM_UNARY(Exp)
COC_SIM_UNARY(Ln)
COC_SIM_UNARY(Sqrt)
COC_SIM_UNARY(Rsqrt)
COC_SIM_UNARY(Reciprocal)
COC_SIM_UNARY(Not)
#undef COC_SIM_UNARY

template <class T, bool SETS_MASK = true>
void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, coc::sim::isa::Mask mask, int64_t repeats,
          const CopyRepeatParams &p)
{
    const coc::sim::isa::Strided a{src, p.srcStride, p.srcRepeatSize};
    Elementwise(coc::sim::isa::VectorOp::Copy, {mask, repeats, SETS_MASK}, {dst, p.dstStride, p.dstRepeatSize}, &a,
                nullptr, nullptr);
}

template <class T>
void Duplicate(const LocalTensor<T> &dst, T scalar, int32_t count)
{
    Elementwise(coc::sim::isa::VectorOp::Duplicate, count, {dst}, nullptr, nullptr, &scalar);
}

template <class T, bool SETS_MASK = true>
void Duplicate(const LocalTensor<T> &dst, T scalar, coc::sim::isa::Mask mask, int64_t repeats, uint16_t blockStride,
               uint8_t repeatStride)
{
    Elementwise(coc::sim::isa::VectorOp::Duplicate, {mask, repeats, SETS_MASK}, {dst, blockStride, repeatStride},
                nullptr, nullptr, &scalar);
}

template <class T>
void ArithProgression(const LocalTensor<T> &dst, T first, T step, int32_t count)
{
    const T scalars[] = {first, step};
    Elementwise(coc::sim::isa::VectorOp::ArithProgression, count, {dst}, nullptr, nullptr, scalars);
}

template <class T>
void CreateVecIndex(const LocalTensor<T> &dst, T first, uint32_t count)
{
    ArithProgression<T>(dst, first, 1, count);
}

template <class T, class U>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, RoundMode mode, uint32_t count)
{
    coc::sim::isa::Convert(count, {dst}, {src}, mode);
}

template <class T, class U, bool SETS_MASK = true>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, RoundMode mode, coc::sim::isa::Mask mask,
          int64_t repeats, const UnaryRepeatParams &p)
{
    coc::sim::isa::Convert({mask, repeats, SETS_MASK}, {dst, p.dstBlkStride, p.dstRepStride},
                           {src, p.srcBlkStride, p.srcRepStride}, mode);
}

template <class T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, int64_t repeats, const BrcbRepeatParams &p)
{
    coc::sim::isa::Broadcast({dst, p.dstBlkStride, p.dstRepStride}, src, repeats);
}

/// The offsets and their base count bytes.
template <class T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets, uint32_t base,
            uint32_t count)
{
    coc::sim::isa::GatherElements(count, {dst}, src, offsets, base);
}

template <class T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets, uint32_t base,
            coc::sim::isa::Mask mask, int64_t repeats, uint16_t repeatStride)
{
    coc::sim::isa::GatherElements({mask, repeats, true}, {dst, 1, repeatStride}, src, offsets, base);
}

enum class MaskMode : uint8_t
{
    NORMAL,
    COUNTER
};

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low)
{
    const uint64_t words[] = {low, high};
    coc::sim::isa::SetMaskRegister(words, false);
}

template <class T, MaskMode MODE = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes)
{
    coc::sim::isa::SetMaskRegister(lanes, MODE == MaskMode::COUNTER);
}

inline void ResetMask() { SetVectorMask<half>(~uint64_t{0}, ~uint64_t{0}); }
inline void SetMaskCount() { coc::sim::isa::SetCounterMode(true); }
inline void SetMaskNorm() { coc::sim::isa::SetCounterMode(false); }
inline void SetDeqScale(half scale) { coc::sim::isa::SetDequantScale(scale); }

}  // namespace AscendC
