// Element-wise arithmetic, and Brcb.
#include <optional>

#include "lanes.h"

namespace coc::sim::isa
{
namespace
{

struct Support
{
    const char *name;
    Types onAtlasA2;
    Types onAscend950;
};

constexpr Types NUMBERS = REALS | TypesOf(Scalar::INT16, Scalar::INT32);
constexpr Types WORDS = INTS_16 | INTS_32;
constexpr Types INTS = INTS_8 | WORDS | INTS_64;
constexpr Types ALL = REALS | BFLOAT | INTS;

// In the order of VectorOp.
constexpr Support SUPPORT[] = {
    {"Add", NUMBERS, ALL},
    {"Sub", NUMBERS, ALL},
    {"Mul", NUMBERS, ALL & ~INTS_8},
    {"Div", REALS, REALS | WORDS | INTS_64},
    {"Max", NUMBERS, ALL},
    {"Min", NUMBERS, ALL},
    {"And", INTS_16, INTS},
    {"Or", INTS_16, INTS},
    {"MulAddDst", REALS, REALS | INTS_64},
    {"Adds", NUMBERS, NUMBERS | BFLOAT | INTS_8 | INTS_64},
    {"Muls", NUMBERS, NUMBERS | BFLOAT | INTS_64},
    {"Maxs", NUMBERS, NUMBERS | BFLOAT | INTS_8 | INTS_64},
    {"Mins", NUMBERS, NUMBERS | BFLOAT | INTS_8 | INTS_64},
    {"LeakyRelu", REALS, REALS},
    {"Axpy", REALS, REALS | INTS_64},
    {"ShiftLeft", WORDS, INTS},
    {"ShiftRight", WORDS, INTS},
    {"Relu", REALS | TypesOf(Scalar::INT32), REALS | TypesOf(Scalar::INT32, Scalar::INT64)},
    {"Abs", REALS, NUMBERS | TypesOf(Scalar::INT8, Scalar::INT64)},
    {"Exp", REALS, REALS},
    {"Ln", REALS, REALS},
    {"Sqrt", REALS, REALS},
    {"Rsqrt", REALS, REALS},
    {"Reciprocal", REALS, REALS},
    {"Not", INTS_16, INTS},
    {"Copy", REALS | BFLOAT | WORDS, ALL},
    {"Duplicate", REALS | BFLOAT | WORDS, ALL},
    {"ArithProgression", NUMBERS, NUMBERS | TypesOf(Scalar::INT8, Scalar::INT64)},
};
static_assert(sizeof(SUPPORT) / sizeof(Support) == static_cast<size_t>(VectorOp::ArithProgression) + 1);

/// One repeat. `a` and `b` are the sources, or the source and the scalar in every lane; `d` starts as the target.
template <class T>
struct Registers
{
    T d[MAX_LANES], a[MAX_LANES], b[MAX_LANES];
};

#define EACH_LANE(EXPRESSION)                                                                      \
    _Pragma("clang loop interleave(disable) unroll(disable)") for (uint32_t i = 0; i < count; ++i) \
    {                                                                                              \
        [[maybe_unused]] const auto a = r.a[i], b = r.b[i], d = r.d[i];                            \
        r.d[i] = (EXPRESSION);                                                                     \
    }                                                                                              \
    return

void Compute(VectorOp op, Registers<float> &r, uint32_t count)
{
#pragma clang fp contract(off)
    switch (op)
    {
        case VectorOp::Add:
        case VectorOp::Adds:
            EACH_LANE(a + b);
        case VectorOp::Sub:
            EACH_LANE(a - b);
        case VectorOp::Mul:
        case VectorOp::Muls:
            EACH_LANE(a * b);
        case VectorOp::Div:
            EACH_LANE(a / b);
        case VectorOp::Max:
        case VectorOp::Maxs:
        case VectorOp::Relu:
            EACH_LANE(Larger(a, b));
        case VectorOp::Min:
        case VectorOp::Mins:
            EACH_LANE(Smaller(a, b));
        case VectorOp::MulAddDst:
        case VectorOp::Axpy:
            EACH_LANE(a * b + d);
        case VectorOp::LeakyRelu:
            EACH_LANE(a < 0 ? a * b : a);
        case VectorOp::Abs:
            EACH_LANE(__builtin_fabsf(a));
        case VectorOp::Exp:
            EACH_LANE(__builtin_expf(a));
        case VectorOp::Ln:
            EACH_LANE(__builtin_logf(a));
        case VectorOp::Sqrt:
            EACH_LANE(__builtin_sqrtf(a));
        case VectorOp::Rsqrt:
            EACH_LANE(1 / __builtin_sqrtf(a));
        case VectorOp::Reciprocal:
            EACH_LANE(1 / a);
        default:
            Gap("%s on floating-point data", SUPPORT[static_cast<int>(op)].name);
    }
}

/// Narrower integers are exact in 64 bits, and wrap when they are stored.
void Compute(VectorOp op, Registers<int64_t> &r, uint32_t count)
{
    switch (op)
    {
        case VectorOp::Add:
        case VectorOp::Adds:
            EACH_LANE(static_cast<uint64_t>(a) + b);
        case VectorOp::Sub:
            EACH_LANE(static_cast<uint64_t>(a) - b);
        case VectorOp::Mul:
        case VectorOp::Muls:
            EACH_LANE(static_cast<uint64_t>(a) * b);
        case VectorOp::Max:
        case VectorOp::Maxs:
        case VectorOp::Relu:
            EACH_LANE(Larger(a, b));
        case VectorOp::Min:
        case VectorOp::Mins:
            EACH_LANE(Smaller(a, b));
        case VectorOp::And:
            EACH_LANE(a & b);
        case VectorOp::Or:
            EACH_LANE(a | b);
        case VectorOp::Not:
            EACH_LANE(~a);
        case VectorOp::Abs:
            EACH_LANE(a < 0 ? -static_cast<uint64_t>(a) : a);
        case VectorOp::ShiftLeft:
            EACH_LANE(static_cast<uint64_t>(a) << (b & 63));
        case VectorOp::ShiftRight:
            EACH_LANE(a >> (b & 63));
        default:
            Gap("%s on integers", SUPPORT[static_cast<int>(op)].name);
    }
}
#undef EACH_LANE

struct Operands
{
    const Stream &dst;
    const std::optional<Stream> &src0, &src1;
    const void *scalar;
    Scalar type;
};

bool ReadsTarget(VectorOp op) { return op == VectorOp::MulAddDst || op == VectorOp::Axpy; }

/// A whole repeat is read before any of it is written, as on the hardware.
template <class Wide>
void ComputeRepeats(VectorOp op, const Walk &walk, const Operands &operands)
{
    const uint32_t lanes = walk.LanesPerRepeat();
    Registers<Wide> r = {};
    uint8_t packed[REPEAT_BYTES] = {};
    auto load = [&](Wide *to, const Stream &from, uint32_t repeat)
    {
        from.Gather(packed, repeat);
        Widen(to, packed, operands.type, lanes);
    };
    Wide scalars[2] = {};
    if (operands.scalar)
    {
        Widen(scalars, operands.scalar, operands.type, op == VectorOp::ArithProgression ? 2 : 1);
    }
    for (uint32_t lane = 0; lane < lanes; ++lane)
    {
        r.b[lane] = scalars[0];
    }
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        if (op == VectorOp::ArithProgression)
        {
            for (uint32_t lane = 0; lane < lanes; ++lane)
            {
                r.d[lane] = scalars[0] + scalars[1] * (repeat * lanes + lane);
            }
        }
        else
        {
            load(r.a, *operands.src0, repeat);
            if (operands.src1)
            {
                load(r.b, *operands.src1, repeat);
            }
            if (ReadsTarget(op))
            {
                load(r.d, operands.dst, repeat);
            }
            Compute(op, r, lanes);
        }
        Narrow(packed, r.d, operands.type, lanes);
        operands.dst.Scatter(packed, repeat);
    }
}

template <class Wide>
void ComputePacked(VectorOp op, Scalar type, uint8_t *result, const uint8_t *a, const uint8_t *b)
{
    const uint32_t lanes = REPEAT_BYTES / SizeOf(type);
    Registers<Wide> r = {};
    Widen(r.a, a, type, lanes);
    Widen(r.b, b, type, lanes);
    Compute(op, r, lanes);
    Narrow(result, r.d, type, lanes);
}

/// Copy and Duplicate, which keep every bit.
void MoveRepeats(const Walk &walk, const Operands &operands)
{
    uint8_t packed[REPEAT_BYTES];
    if (operands.scalar)
    {
        FillBytes(packed, REPEAT_BYTES, operands.scalar, SizeOf(operands.type));
    }
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        if (operands.src0)
        {
            operands.src0->Gather(packed, repeat);
        }
        operands.dst.Scatter(packed, repeat);
    }
}

}  // namespace

void ComputeLanes(VectorOp op, Scalar type, uint8_t *result, const uint8_t *a, const uint8_t *b)
{
    (IsReal(type) ? ComputePacked<float> : ComputePacked<int64_t>)(op, type, result, a, b);
}

void Elementwise(VectorOp kind, const Iteration &iteration, const Strided &dst, const Strided *src0,
                 const Strided *src1, const void *scalar)
{
    if (OnCubeCore())
    {
        return;
    }
    const Support &support = SUPPORT[static_cast<int>(kind)];
    const Scalar type = dst.tensor.type;
    const bool moves = kind == VectorOp::Copy || kind == VectorOp::Duplicate;
    if (moves && IsSmallFloat(type) && OnAscend950())
    {
        Gap("%s on %s", support.name, NameOf(type));
    }
    // Ascend950 takes 8- and 64-bit elements in the count form only.
    const Types byMask = ~(INTS_8 | INTS_64);
    RequireType(support.name, dst.tensor,
                OnAscend950() ? support.onAscend950 & (iteration.byCount ? ALL : byMask) : support.onAtlasA2);
    if (type == Scalar::UINT64 && !moves)
    {
        Gap("%s on uint64_t", support.name);
    }

    const Walk walk(support.name, iteration, dst.tensor.bits);
    Instruction op(support.name, PIPE_V, type);
    std::optional<Stream> first, second;
    if (src0)
    {
        first.emplace(op, walk, *src0, Stream::READ);
    }
    if (src1)
    {
        second.emplace(op, walk, *src1, Stream::READ);
    }
    const Stream target(op, walk, dst, ReadsTarget(kind) ? Stream::UPDATE : Stream::WRITE);
    if (op.Skipped()) return;
    const Operands operands{target, first, second, scalar, type};
    if (moves)
    {
        MoveRepeats(walk, operands);
    }
    else
    {
        (IsReal(type) ? ComputeRepeats<float> : ComputeRepeats<int64_t>)(kind, walk, operands);
    }
    const Stream *sources[] = {first ? &*first : nullptr, second ? &*second : nullptr,
                               ReadsTarget(kind) ? &target : nullptr};
    for (const Stream *source : sources)
    {
        for (uint32_t repeat = 0; source && !op.AllDefined() && repeat < walk.Repeats(); ++repeat)
        {
            target.DeriveFrom(op, *source, repeat);
        }
    }
}

void Broadcast(const Strided &dst, const Operand &src, int64_t repeats)
{
    if (OnCubeCore())
    {
        return;
    }
    RequireType("Brcb", src, OnAscend950() ? ALL : REALS | BFLOAT | WORDS);
    RequireMemory("Brcb", "the source", src, {Memory::UB});
    RequireMemory("Brcb", "the target", dst.tensor, {Memory::UB});
    RequireRange("Brcb", "repeatTime", repeats, 0, MAX_REPEATS);
    RequireRange("Brcb", "dstBlkStride", dst.blockStride, 1, UINT16_MAX);
    if (repeats > 0 && HostAddress(dst.tensor) == HostAddress(src))
    {
        Fault("Brcb cannot work in place");
    }
    const uint64_t size = src.bits / 8;
    const uint64_t blockStep = dst.blockStride * BLOCK_BYTES, repeatStep = dst.repeatStride * BLOCK_BYTES;
    Instruction op("Brcb", PIPE_V, src.type);
    const uint8_t *from = op.Read(Runs(src, 0, repeats * BLOCKS * size), BLOCK_BYTES);
    uint8_t *to =
        op.Write(Repeated(Runs(dst.tensor, 0, BLOCK_BYTES, BLOCKS, blockStep), repeats, repeatStep), BLOCK_BYTES);
    if (op.Skipped()) return;
    for (int64_t i = 0; i < repeats * BLOCKS; ++i, from += size)
    {
        uint8_t *block = to + i / BLOCKS * repeatStep + i % BLOCKS * blockStep;
        FillBytes(block, BLOCK_BYTES, from, size);
        Derive(op, block, BLOCK_BYTES * 8, from, src.bits, 1);
    }
}

}  // namespace coc::sim::isa
