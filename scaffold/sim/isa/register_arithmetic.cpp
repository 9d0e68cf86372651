// Arithmetic, comparisons, casts and shuffles on Ascend950's vector registers.
#include "ascendc/register_arithmetic.h"

#include <cmath>

#include "cast.h"
#include "lanes.h"
#include "register_op.h"

namespace coc::sim::isa
{
namespace
{

using AscendC::RoundMode;
using AscendC::Reg::ReduceType;

constexpr Types ANY_INTEGER = INTS_8 | INTS_16 | INTS_32;
constexpr Types ANY_NUMBER = REALS | BFLOAT | ANY_INTEGER;
constexpr Types ANY_ELEMENT = ANY_NUMBER | FLOATS_8 | FP4;

struct RegisterSupport
{
    VectorOp op;
    const char *name;
    Types types;
};

constexpr RegisterSupport REGISTER_SUPPORT[] = {
    {VectorOp::Add, "MicroAPI::Add", ANY_NUMBER},
    {VectorOp::Sub, "MicroAPI::Sub", ANY_NUMBER},
    {VectorOp::Mul, "MicroAPI::Mul", ANY_NUMBER & ~INTS_8},
    {VectorOp::Div, "MicroAPI::Div", REALS | INTS_16 | INTS_32},
    {VectorOp::Max, "MicroAPI::Max", ANY_NUMBER},
    {VectorOp::Min, "MicroAPI::Min", ANY_NUMBER},
    {VectorOp::And, "MicroAPI::And", ANY_INTEGER},
    {VectorOp::Or, "MicroAPI::Or", ANY_INTEGER},
    {VectorOp::Adds, "MicroAPI::Adds", ANY_NUMBER},
    {VectorOp::Muls, "MicroAPI::Muls", REALS | INTS_16 | INTS_32},
    {VectorOp::Maxs, "MicroAPI::Maxs", ANY_NUMBER},
    {VectorOp::Mins, "MicroAPI::Mins", ANY_NUMBER},
    {VectorOp::ShiftLeft, "MicroAPI::ShiftLefts", ANY_INTEGER},
    {VectorOp::ShiftRight, "MicroAPI::ShiftRights", ANY_INTEGER},
    {VectorOp::Relu, "MicroAPI::Relu", REALS | TypesOf(Scalar::INT32)},
    {VectorOp::Abs, "MicroAPI::Abs", REALS | TypesOf(Scalar::INT8, Scalar::INT16, Scalar::INT32)},
    {VectorOp::Exp, "MicroAPI::Exp", REALS},
    {VectorOp::Ln, "MicroAPI::Ln", REALS},
    {VectorOp::Sqrt, "MicroAPI::Sqrt", REALS},
    {VectorOp::Not, "MicroAPI::Not", ANY_INTEGER | REALS},
    {VectorOp::Copy, "MicroAPI::Move", ANY_ELEMENT},
    {VectorOp::Duplicate, "MicroAPI::Duplicate", ANY_ELEMENT},
};

/// Checks the type, and counts the instruction for the timing model.
struct Computation : RegisterOp
{
    Computation(const char *name, const Operand &element, Types types)
        : RegisterOp(name, element), size(SizeOf(element.type))
    {
        if (TypesOf(element.type) & (INTS_64 | TypesOf(Scalar::OTHER)))
        {
            Gap("%s on %s", name, TypeName(element));
        }
        RequireType(name, element, types);
        CountComputation();
    }

    const uint32_t size;
};

/// The second source: a register, or a scalar in every lane, or zeros.
VectorRegister SecondSource(Computation &op, VectorRegister *source, const void *scalar, const MaskLanes &mask)
{
    if (source)
    {
        op.Use(*source, mask, op.size);
        return *source;
    }
    VectorRegister filled = ZeroRegister();
    if (scalar)
    {
        FillBytes(filled.bytes, REGISTER_BYTES, scalar, op.size);
    }
    return filled;
}

/// Takes the lanes of `result` that are on. Each is defined if it is so in both sources.
void Commit(VectorRegister &dst, const uint8_t *result, const VectorRegister &a, const VectorRegister &b,
            const Masked &mask, uint32_t size)
{
    for (uint32_t at = 0; at < REGISTER_BYTES; at += size)
    {
        const uint8_t entry = mask.lanes.entries[at];
        if (entry == 0 && mask.merges)
        {
            continue;
        }
        SetStates(dst, at, size, entry == 0 || (entry == LANE_ON && IsDefined(a, at, size) && IsDefined(b, at, size)));
        for (uint32_t i = at; i < at + size; ++i)
        {
            dst.bytes[i] = entry & LANE_ON ? result[i] : 0;
        }
    }
}

/// What a lane that is off counts as.
double Neutral(ReduceType type, const Operand &element)
{
    if (type == ReduceType::SUM)
    {
        return 0;
    }
    const bool isUnsigned = TypesOf(element.type) & TypesOf(Scalar::UINT16, Scalar::UINT32);
    const double high = IsReal(element.type) ? INFINITY : std::ldexp(1, element.bits - !isUnsigned) - 1;
    return type == ReduceType::MIN ? high : isUnsigned ? 0 : -high - 1;
}

}  // namespace

void ComputeRegister(VectorOp kind, const Typed &dst, VectorRegister *src0, VectorRegister *src1, const void *scalar,
                     const Masked &mask)
{
    const RegisterSupport *support = REGISTER_SUPPORT;
    while (support->op != kind)
    {
        ++support;
    }
    Computation op(support->name, dst.element, support->types);
    if (op.Skipped()) return;
    const VectorRegister b = SecondSource(op, src1, scalar, mask.lanes);
    if (src0)
    {
        op.Use(*src0, mask.lanes, op.size);
    }
    const VectorRegister &a = src0 ? *src0 : b;
    uint8_t result[REGISTER_BYTES];
    const bool moves = kind == VectorOp::Copy || kind == VectorOp::Duplicate;
    if (!moves)
    {
        ComputeLanes(kind, kind == VectorOp::Not ? Scalar::UINT32 : dst.element.type, result, a.bytes, b.bytes);
    }
    Commit(dst.data, moves ? a.bytes : result, a, b, mask, op.size);
}

void CompareRegister(AscendC::CMPMODE mode, MaskLanes &dst, const Typed &src0, VectorRegister *src1, const void *scalar,
                     const MaskLanes &mask)
{
    Computation op("MicroAPI::Compare", src0.element, ANY_NUMBER);
    if (op.Skipped()) return;
    op.Use(src0.data, mask, op.size);
    const VectorRegister &a = src0.data, b = SecondSource(op, src1, scalar, mask);
    const Scalar type = src0.element.type;
    MaskLanes result = {};
    for (uint32_t at = 0; at < REGISTER_BYTES; at += op.size)
    {
        result.entries[at] = mask.entries[at] & LANE_UNSURE;
        if (mask.entries[at] & LANE_ON)
        {
            result.entries[at] |= Holds(mode, ValueAt(a.bytes + at, type), ValueAt(b.bytes + at, type)) ? LANE_ON : 0;
            result.entries[at] |= IsDefined(a, at, op.size) && IsDefined(b, at, op.size) ? 0 : LANE_UNSURE;
        }
    }
    dst = result;
}

void CombineMasks(MaskOp kind, MaskLanes &dst, const MaskLanes &src0, const MaskLanes &src1, const MaskLanes &mask)
{
    for (uint32_t at = 0; at < REGISTER_BYTES; ++at)
    {
        const uint8_t a = src0.entries[at], b = src1.entries[at], entry = mask.entries[at];
        const uint8_t bits = kind == MaskOp::And   ? a & b
                             : kind == MaskOp::Or  ? a | b
                             : kind == MaskOp::Xor ? a ^ b
                                                   : ~a;
        dst.entries[at] = entry == 0 ? 0 : (bits & entry & LANE_ON) | ((a | b | entry) & LANE_UNSURE);
    }
}

void SelectRegister(const Typed &dst, const VectorRegister &src0, const VectorRegister &src1, const MaskLanes &mask)
{
    Computation op("MicroAPI::Select", dst.element, ANY_ELEMENT);
    if (op.Skipped()) return;
    for (uint32_t at = 0; at < REGISTER_BYTES; at += op.size)
    {
        MoveBytes(dst.data, at, mask.entries[at] & LANE_ON ? src0 : src1, at, op.size);
        if (mask.entries[at] & LANE_UNSURE)
        {
            SetStates(dst.data, at, op.size, false);
        }
    }
}

void ReduceBlocksOfRegister(ReduceType kind, const Typed &dst, VectorRegister &src, const MaskLanes &mask)
{
    const Scalar type = dst.element.type;
    Computation op("MicroAPI::ReduceDataBlock", dst.element, REALS | INTS_32 | (kind == ReduceType::SUM ? 0 : INTS_16));
    if (op.Skipped()) return;
    op.Use(src, mask, op.size);
    const double neutral = Neutral(kind, dst.element);
    const float real = neutral;
    const int64_t integer = IsReal(type) ? 0 : static_cast<int64_t>(neutral);
    VectorRegister result = ZeroRegister();
    uint8_t values[REGISTER_BYTES];
    std::memcpy(values, src.bytes, REGISTER_BYTES);
    for (uint32_t at = 0; at < REGISTER_BYTES; at += op.size)
    {
        const uint8_t entry = mask.entries[at];
        if (!(entry & LANE_ON))
        {
            IsReal(type) ? Narrow(values + at, &real, type, 1) : Narrow(values + at, &integer, type, 1);
        }
        if (entry & LANE_UNSURE || (entry & LANE_ON && !IsDefined(src, at, op.size)))
        {
            SetStates(result, at / BLOCK_BYTES * op.size, op.size, false);
        }
    }
    // A tree of neighbours, as on the hardware. Each level halves the values that are left.
    const VectorOp step = kind == ReduceType::SUM   ? VectorOp::Add
                          : kind == ReduceType::MAX ? VectorOp::Max
                                                    : VectorOp::Min;
    for (uint32_t bytes = REGISTER_BYTES / 2; bytes >= BLOCKS * op.size; bytes /= 2)
    {
        uint8_t even[REGISTER_BYTES] = {}, odd[REGISTER_BYTES] = {};
        for (uint32_t at = 0; at < bytes; at += op.size)
        {
            std::memcpy(even + at, values + 2 * at, op.size);
            std::memcpy(odd + at, values + 2 * at + op.size, op.size);
        }
        ComputeLanes(step, type, values, even, odd);
    }
    std::memcpy(result.bytes, values, BLOCKS * op.size);
    dst.data = result;
}

void ConvertRegister(const Typed &dst, const Typed &src, const AscendC::Reg::CastTrait &trait, const MaskLanes &mask)
{
    constexpr const char *NAME = "MicroAPI::Cast";
    const Operand &to = dst.element, &from = src.element;
    const RoundMode mode = trait.roundMode == RoundMode::UNKNOWN ? RoundMode::CAST_NONE : trait.roundMode;
    const Types both = TypesOf(to.type, from.type);
    // Only registers have the casts of E8M0. A rounding mode has no effect on a cast that is exact.
    if (both != (BFLOAT | TypesOf(Scalar::FP8_E8M0)))
    {
        const bool widensReal = to.bits > from.bits && !(both & (ANY_INTEGER | INTS_64));
        CheckConversion(NAME, to, from, widensReal ? RoundMode::CAST_NONE : mode);
    }
    if (to.type == from.type || (from.type == Scalar::INT32 && to.type == Scalar::HALF) ||
        (from.bits == 4 && from.type == Scalar::OTHER) || to.type == Scalar::OTHER)
    {
        Gap("%s from %s to %s", NAME, TypeName(from), TypeName(to));
    }
    // A slot holds one element of the wider type, or a pair if the other has 4 bits. The layout places the narrower.
    const uint32_t perSlot = min(to.bits, from.bits) == 4 ? 2 : 1;
    const uint32_t toSize = to.bits * perSlot / 8, fromSize = from.bits * perSlot / 8, slot = max(toSize, fromSize);
    const uint32_t narrow = min(toSize, fromSize), place = narrow == slot ? 0 : static_cast<int>(trait.layoutMode);
    RequireRange(NAME, "the RegLayout", static_cast<int>(place), 0, slot / narrow - 1);
    RegisterOp op(NAME, IsReal(from.type) ? from : to);
    op.CountComputation();
    if (op.Skipped()) return;

    const uint32_t fromStart = fromSize < slot ? place * narrow : 0, toStart = toSize < slot ? place * narrow : 0;
    const uint32_t slots = REGISTER_BYTES / slot;
    VectorRegister packed = ZeroRegister(), result = packed;
    for (uint32_t i = 0; i < slots; ++i)
    {
        if (mask.entries[i * slot + fromStart] & LANE_ON)
        {
            MoveBytes(packed, i * fromSize, src.data, i * slot + fromStart, fromSize);
        }
    }
    op.Use(packed.states, slots * fromSize);
    const bool saturates = trait.satMode == AscendC::Reg::SatMode::SAT;
    const bool chooses = CastsChooseSaturation(60, 60) && trait.satMode != AscendC::Reg::SatMode::UNKNOWN;
    uint8_t converted[REGISTER_BYTES];
    ConvertLanes(converted, to, packed.bytes, from, slots * perSlot, mode,
                 chooses ? Saturation{saturates, saturates} : Saturation{});
    for (uint32_t i = 0; i < slots; ++i)
    {
        if (const uint8_t entry = mask.entries[i * slot + fromStart])
        {
            std::memcpy(result.bytes + i * slot + toStart, converted + i * toSize, toSize);
            SetStates(result, i * slot + toStart, toSize,
                      entry == LANE_ON && IsDefined(packed, i * fromSize, fromSize));
        }
    }
    dst.data = result;
}

void TruncateRegister(const Typed &dst, VectorRegister &src, RoundMode mode, const MaskLanes &mask)
{
    constexpr const char *NAME = "MicroAPI::Truncate";
    Computation op(NAME, dst.element, REALS | BFLOAT);
    RequireRange(NAME, "roundMode", static_cast<int>(mode), static_cast<int>(RoundMode::CAST_RINT),
                 static_cast<int>(RoundMode::CAST_TRUNC));
    if (op.Skipped()) return;
    op.Use(src, mask, op.size);
    uint8_t result[REGISTER_BYTES];
    ConvertLanes(result, dst.element, src.bytes, dst.element, REGISTER_BYTES / op.size, mode);
    Commit(dst.data, result, src, src, {mask, AscendC::Reg::MaskMergeMode::ZEROING}, op.size);
}

void InterleaveRegisters(bool undoes, const Typed &dst0, VectorRegister &dst1, const VectorRegister &src0,
                         const VectorRegister &src1)
{
    Computation op(undoes ? "MicroAPI::DeInterleave" : "MicroAPI::Interleave", dst0.element, ANY_NUMBER);
    if (op.Skipped()) return;
    const VectorRegister sources[] = {src0, src1};
    VectorRegister *targets[] = {&dst0.data, &dst1};
    for (uint32_t mixed = 0; mixed < 2 * REGISTER_BYTES; mixed += op.size)
    {
        const uint32_t lane = mixed / op.size, apart = lane % 2 * REGISTER_BYTES + lane / 2 * op.size;
        const uint32_t to = undoes ? apart : mixed, from = undoes ? mixed : apart;
        MoveBytes(*targets[to / REGISTER_BYTES], to % REGISTER_BYTES, sources[from / REGISTER_BYTES],
                  from % REGISTER_BYTES, op.size);
    }
}

void PackRegister(const Typed &dst, const Typed &src, AscendC::Reg::HighLowPart part)
{
    Computation op("MicroAPI::Pack", src.element, INTS_16 | INTS_32);
    RequireType("MicroAPI::Pack", dst.element, TypesOf(op.size == 2 ? Scalar::UINT8 : Scalar::UINT16));
    if (op.Skipped()) return;
    const uint32_t start = part == AscendC::Reg::HighLowPart::HIGHEST ? REGISTER_BYTES / 2 : 0;
    VectorRegister result = ZeroRegister();
    for (uint32_t at = 0; at < REGISTER_BYTES; at += op.size)
    {
        MoveBytes(result, start + at / 2, src.data, at, op.size / 2);
    }
    dst.data = result;
}

}  // namespace coc::sim::isa
