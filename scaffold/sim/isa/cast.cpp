#include "cast.h"

#include "lanes.h"
#include "small_floats.h"

namespace coc::sim::isa
{
namespace
{

using AscendC::RoundMode;
using S = Scalar;

constexpr Scalar INT4 = S::OTHER;

/// A set of rounding modes.
using Modes = uint8_t;
constexpr Modes NONE = 1 << static_cast<int>(RoundMode::CAST_NONE);
constexpr Modes ODD = 1 << static_cast<int>(RoundMode::CAST_ODD);
constexpr Modes RINT = 1 << static_cast<int>(RoundMode::CAST_RINT);
constexpr Modes ROUND = 1 << static_cast<int>(RoundMode::CAST_ROUND);
constexpr Modes ROUNDED = ODD - 1 - NONE;  // RINT, FLOOR, CEIL, ROUND and TRUNC

struct Rule
{
    Scalar from;
    Types to;
    Modes modes;
    bool onAtlasA2;
};

constexpr Rule RULES[] = {
    {S::FLOAT, TypesOf(S::HALF), NONE | ROUNDED | ODD, true},
    {S::FLOAT, TypesOf(S::BFLOAT16, S::FLOAT, S::INT16, S::INT32, S::INT64), ROUNDED, true},
    {S::HALF, TypesOf(S::FLOAT), NONE, true},
    {S::HALF, TypesOf(INT4, S::INT8, S::UINT8), NONE | ROUNDED, true},
    {S::HALF, TypesOf(S::INT16, S::INT32), ROUNDED, true},
    {S::HALF, TypesOf(S::BFLOAT16), ROUNDED, false},
    {S::BFLOAT16, TypesOf(S::FLOAT), NONE, true},
    {S::BFLOAT16, TypesOf(S::INT32), ROUNDED, true},
    {S::BFLOAT16, TypesOf(S::HALF), ROUNDED, false},
    {INT4, TypesOf(S::HALF), NONE, true},
    {INT4, TypesOf(S::INT16, S::BFLOAT16), NONE, false},
    {S::INT8, TypesOf(S::HALF), NONE, true},
    {S::INT8, TypesOf(S::INT16, S::INT32), NONE, false},
    {S::UINT8, TypesOf(S::HALF), NONE, true},
    {S::UINT8, TypesOf(S::UINT16, S::UINT32), NONE, false},
    {S::INT16, TypesOf(S::HALF), NONE | ROUNDED, true},
    {S::INT16, TypesOf(S::FLOAT), NONE, true},
    {S::INT16, TypesOf(INT4, S::UINT8, S::INT32, S::UINT32), NONE, false},
    {S::UINT16, TypesOf(S::UINT8, S::UINT32), NONE, false},
    {S::INT32, TypesOf(S::FLOAT), NONE | ROUNDED, true},
    {S::INT32, TypesOf(S::HALF), NONE | ROUNDED | ODD, true},
    {S::INT32, TypesOf(S::INT16, S::INT64), NONE, true},
    {S::INT32, TypesOf(S::UINT8, S::UINT16), NONE, false},
    {S::UINT32, TypesOf(S::UINT8, S::INT16, S::UINT16), NONE, false},
    {S::INT64, TypesOf(S::INT32), NONE, true},
    {S::INT64, TypesOf(S::FLOAT), ROUNDED, true},
    {S::FLOAT, FP8, RINT, false},
    {S::FLOAT, TypesOf(S::HIFLOAT8), ROUND, false},
    {S::HALF, TypesOf(S::HIFLOAT8), ROUND, false},
    {S::BFLOAT16, FP4, ROUNDED, false},
    {S::FP8_E4M3, TypesOf(S::FLOAT), NONE, false},
    {S::FP8_E5M2, TypesOf(S::FLOAT), NONE, false},
    {S::HIFLOAT8, REALS, NONE, false},
    {S::FP4_E2M1, BFLOAT, NONE, false},
    {S::FP4_E1M2, BFLOAT, NONE, false},
};

struct DequantScale
{
    bool isSet;
    float value;
};

/// Holds every element type exactly, on x86-64 and on Arm.
using Exact = long double;

Exact RoundToInteger(Exact value, RoundMode mode)
{
    switch (mode)
    {
        case RoundMode::CAST_FLOOR:
            return __builtin_floorl(value);
        case RoundMode::CAST_CEIL:
            return __builtin_ceill(value);
        case RoundMode::CAST_ROUND:
            return __builtin_roundl(value);
        case RoundMode::CAST_TRUNC:
            return __builtin_truncl(value);
        case RoundMode::CAST_ODD:
        {
            const Exact cut = __builtin_truncl(value);
            return cut == value || __builtin_fmodl(cut, 2) != 0 ? cut : cut + __builtin_copysignl(1, value);
        }
        default:
            return __builtin_rintl(value);
    }
}

/// The result is exact in `type`, or beyond its range.
float RoundToReal(Exact value, Scalar type, RoundMode mode)
{
    if (value == 0 || !__builtin_isfinite(value))
    {
        return value;
    }
    const int digits = type == S::HALF ? 11 : type == S::BFLOAT16 ? 8 : 24;
    const int lowest = type == S::HALF ? -14 : -126, highest = type == S::HALF ? 15 : 127;
    const int unit = max(__builtin_ilogbl(value), lowest) - digits + 1;
    const Exact rounded = __builtin_ldexpl(RoundToInteger(__builtin_ldexpl(value, -unit), mode), unit);
    const Exact largest = __builtin_ldexpl(2 - __builtin_ldexpl(1, 1 - digits), highest);
    const bool towardsZero = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                             mode == (value > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
    return towardsZero && __builtin_fabsl(rounded) > largest ? __builtin_copysignl(largest, value) : rounded;
}

/// An infinity saturates in any case.
int64_t FitInteger(Exact value, const Operand &dst, bool saturates)
{
    if (!saturates && __builtin_isfinite(value))
    {
        const uint64_t low = __builtin_fmodl(__builtin_fabsl(value), 0x1p64L);
        return value < 0 ? -low : low;
    }
    const bool isUnsigned = TypesOf(dst.type) & TypesOf(S::UINT8, S::UINT16, S::UINT32);
    const int64_t high = (uint64_t{1} << (dst.bits - !isUnsigned)) - 1, low = isUnsigned ? 0 : -high - 1;
    return value != value ? 0 : value >= high ? high : value <= low ? low : static_cast<int64_t>(value);
}

float SaturateReal(float value, Scalar type)
{
    const float largest = type == S::HALF ? 0x1.ffcp15f : 0x1.fep127f;
    return value != value ? 0 : max(-largest, min(value, largest));
}

/// Fills `reals` or `integers`, whichever holds the type.
void Unpack(float *reals, int64_t *integers, const uint8_t *from, const Operand &src, uint32_t lanes)
{
    if (IsSmallFloat(src.type))
    {
        const float *values = ValuesOf(src.type);
        for (uint32_t i = 0; i < lanes; ++i)
        {
            reals[i] = values[src.bits == 4 ? NibbleAt(from, i) : from[i]];
        }
    }
    else if (src.bits == 4)
    {
        for (uint32_t i = 0; i < lanes; ++i)
        {
            integers[i] = static_cast<int8_t>(NibbleAt(from, i) << 4) >> 4;
        }
    }
    else
    {
        IsReal(src.type) ? Widen(reals, from, src.type, lanes) : Widen(integers, from, src.type, lanes);
    }
}

}  // namespace

void CheckConversion(const char *name, const Operand &dst, const Operand &src, RoundMode mode)
{
    constexpr const char *MODES[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    if (mode == RoundMode::CAST_HYBRID && dst.type == S::HIFLOAT8)
    {
        Gap("%s with CAST_HYBRID", name);
    }
    RequireRange(name, "roundMode", static_cast<int>(mode), 0, static_cast<int>(RoundMode::CAST_ODD));
    for (const Operand *tensor : {&dst, &src})
    {
        if (tensor->type == S::OTHER && tensor->bits != 4)
        {
            Gap("%s on an element type of %u bits", name, tensor->bits);
        }
    }
    for (const Rule &rule : RULES)
    {
        if (rule.from == src.type && rule.to & TypesOf(dst.type) && (rule.onAtlasA2 || OnAscend950()))
        {
            if (!(rule.modes >> static_cast<int>(mode) & 1))
            {
                Fault("%s from %s to %s does not take CAST_%s; try CAST_%s", name, TypeName(src), TypeName(dst),
                      MODES[static_cast<int>(mode)], MODES[__builtin_ctz(rule.modes)]);
            }
            return;
        }
    }
    Fault("%s has no %s from %s to %s", ArchName(), name, TypeName(src), TypeName(dst));
}

void ConvertLanes(uint8_t *to, const Operand &dst, const uint8_t *from, const Operand &src, uint32_t lanes,
                  RoundMode mode, Saturation saturation, float scale)
{
    float reals[MAX_LANES];
    int64_t integers[MAX_LANES];
    const bool fromReal = IsReal(src.type) || IsSmallFloat(src.type);
    const bool clamps = saturation.ofReals && dst.bits == 16;
    // The usual casts round once, to nearest, on their way through float: which the host does quickly.
    const bool nearest = mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT;
    if (nearest && !clamps && src.type != dst.type && IsReal(dst.type) &&
        (IsReal(src.type) || (src.type == S::INT32 && dst.type == S::FLOAT)))
    {
        Widen(reals, from, src.type, lanes);
        return Narrow(to, reals, dst.type, lanes);
    }
    Unpack(reals, integers, from, src, lanes);
    for (uint32_t i = 0; i < lanes; ++i)
    {
        if (IsSmallFloat(dst.type))
        {
            integers[i] = Encode(reals[i], dst.type, mode, saturation.ofReals);
            continue;
        }
        const Exact value = (fromReal ? Exact{reals[i]} : static_cast<Exact>(integers[i])) * scale;
        if (!IsReal(dst.type))
        {
            integers[i] = FitInteger(RoundToInteger(value, mode), dst, saturation.ofIntegers);
            continue;
        }
        // Within one type, Cast rounds to a whole number.
        reals[i] = dst.type == src.type ? RoundToInteger(value, mode) : RoundToReal(value, dst.type, mode);
        reals[i] = clamps ? SaturateReal(reals[i], dst.type) : reals[i];
    }
    if (dst.bits == 4)
    {
        for (uint32_t i = 0; i < lanes; i += 2)
        {
            to[i / 2] = (integers[i] & 0xf) | (integers[i + 1] & 0xf) << 4;
        }
    }
    else
    {
        IsReal(dst.type) ? Narrow(to, reals, dst.type, lanes)
                         : Narrow(to, integers, IsSmallFloat(dst.type) ? S::UINT8 : dst.type, lanes);
    }
}

void SetDequantScale(float scale) { CoreLocal<DequantScale>() = {true, scale}; }

void Convert(const Iteration &iteration, const Strided &dst, const Strided &src, RoundMode mode)
{
    if (OnCubeCore())
    {
        return;
    }
    const Scalar from = src.tensor.type, to = dst.tensor.type;
    CheckConversion("Cast", dst.tensor, src.tensor, mode);
    float scale = 1;
    if (from == S::INT32 && to == S::HALF)
    {
        const DequantScale dequant = CoreLocal<DequantScale>();
        if (!dequant.isSet)
        {
            Fault("Cast from int32_t to half needs a call to SetDeqScale first");
        }
        scale = dequant.value;
        mode = RoundMode::CAST_RINT;
    }
    const Walk walk("Cast", iteration, max(dst.tensor.bits, src.tensor.bits));
    Instruction op("Cast", PIPE_V, IsReal(from) ? from : to);
    const Stream source(op, walk, src, Stream::READ), target(op, walk, dst, Stream::WRITE);
    if (op.Skipped()) return;
    uint8_t before[REPEAT_BYTES] = {}, after[REPEAT_BYTES];
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        source.Gather(before, repeat);
        ConvertLanes(after, dst.tensor, before, src.tensor, walk.LanesPerRepeat(), mode, {}, scale);
        target.Scatter(after, repeat);
        target.DeriveFrom(op, source, repeat);
    }
}

}  // namespace coc::sim::isa
