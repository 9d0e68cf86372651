#include "small_floats.h"

#include <algorithm>
#include <cmath>

#include "support.h"

namespace coc::sim::isa
{
namespace
{

/// The magnitude of a code with IEEE 754's layout, as if no code were special.
float PlainMagnitude(uint32_t code, int mantissaBits, int bias)
{
    const int exponent = code >> mantissaBits, mantissa = code & ((1 << mantissaBits) - 1);
    return std::ldexp(mantissa + (exponent > 0 ? 1 << mantissaBits : 0), max(exponent, 1) - bias - mantissaBits);
}

/// After its sign, HiF8 has a prefix that gives the width of the exponent. That is a sign and a magnitude whose
/// leading 1 is not stored. The mantissa takes the bits that are left.
float Hif8Magnitude(uint32_t code)
{
    if (code < 8)
    {
        return code == 0 ? 0 : std::ldexp(1, static_cast<int>(code) - 23);
    }
    const int exponentBits = code < 16 ? 0 : code < 32 ? 1 : code / 32 + 1;
    const int mantissaBits = min(3, 5 - exponentBits), mantissa = code & ((1 << mantissaBits) - 1);
    int exponent = 0;
    if (exponentBits > 0)
    {
        const int top = 1 << (exponentBits - 1), field = code >> mantissaBits;
        exponent = (top | (field & (top - 1))) * (field & top ? -1 : 1);
    }
    return std::ldexp(mantissa + (1 << mantissaBits), exponent - mantissaBits);
}

float MagnitudeOf(uint32_t code, Scalar type)
{
    switch (type)
    {
        case Scalar::FP8_E4M3:
            return PlainMagnitude(code, 3, 7);
        case Scalar::FP8_E5M2:
            return PlainMagnitude(code, 2, 15);
        case Scalar::FP4_E2M1:
            return PlainMagnitude(code, 1, 1);
        case Scalar::FP4_E1M2:
            return PlainMagnitude(code, 2, 1);
        case Scalar::HIFLOAT8:
            return Hif8Magnitude(code);
        default:
            return std::ldexp(1, static_cast<int>(code) - 127);
    }
}

struct SmallFormat
{
    struct Rung
    {
        float magnitude;
        uint8_t code;
    };

    /// `overflow` is the code that follows the largest finite one. E8M0's sign bit is beyond its 8 bits.
    SmallFormat(Scalar type, uint32_t signBit, uint32_t overflow, uint8_t nan) : signBit(signBit), nan(nan)
    {
        const bool hasInfinity = type == Scalar::FP8_E5M2 || type == Scalar::HIFLOAT8;
        for (uint32_t code = 0; code < signBit; ++code)
        {
            const bool isNumber = code < overflow || (type == Scalar::HIFLOAT8 && code > overflow);
            values[code] = isNumber ? MagnitudeOf(code, type) : code == overflow && hasInfinity ? INFINITY : NAN;
            values[code + signBit] = -values[code];
            if (isNumber || code == overflow)
            {
                ladder[rungs++] = {MagnitudeOf(code, type), static_cast<uint8_t>(code)};
            }
        }
        if (type == Scalar::HIFLOAT8)
        {
            values[nan] = NAN;
        }
        std::sort(ladder, ladder + rungs, [](Rung a, Rung b) { return a.magnitude < b.magnitude; });
    }

    uint32_t signBit;
    uint8_t nan;
    float values[512];
    /// The finite magnitudes in ascending order, and then the one that the overflow code would have as a number.
    Rung ladder[256];
    uint32_t rungs = 0;
};

const SmallFormat &FormatOf(Scalar type)
{
    // In the order of Scalar.
    static const SmallFormat FORMATS[] = {
        {Scalar::FP8_E4M3, 0x80, 0x7f, 0x7f},  {Scalar::FP8_E5M2, 0x80, 0x7c, 0x7f},
        {Scalar::FP8_E8M0, 0x100, 0xff, 0xff}, {Scalar::HIFLOAT8, 0x80, 0x6f, 0x80},
        {Scalar::FP4_E2M1, 0x8, 0x8, 0},       {Scalar::FP4_E1M2, 0x8, 0x8, 0},
    };
    return FORMATS[static_cast<int>(type) - static_cast<int>(Scalar::FP8_E4M3)];
}

/// Whether a magnitude strictly between two rungs goes to the upper one.
bool RoundsUp(float value, SmallFormat::Rung below, SmallFormat::Rung above, AscendC::RoundMode mode)
{
    const float magnitude = std::fabs(value), middle = (below.magnitude + above.magnitude) / 2;
    switch (mode)
    {
        case AscendC::RoundMode::CAST_FLOOR:
            return value < 0;
        case AscendC::RoundMode::CAST_CEIL:
            return value > 0;
        case AscendC::RoundMode::CAST_TRUNC:
            return false;
        case AscendC::RoundMode::CAST_ROUND:
            return magnitude >= middle;
        default:
            return magnitude > middle || (magnitude == middle && above.code % 2 == 0);
    }
}

}  // namespace

const float *ValuesOf(Scalar type) { return FormatOf(type).values; }

uint8_t Encode(float value, Scalar type, AscendC::RoundMode mode, bool saturates)
{
    const SmallFormat &format = FormatOf(type);
    if (value != value)
    {
        return saturates && type != Scalar::FP8_E8M0 ? 0 : format.nan;
    }
    if (type == Scalar::FP8_E8M0)
    {
        return min(__builtin_bit_cast(uint32_t, value) >> 23 & 0xff, 0xfeu);
    }
    const float magnitude = std::fabs(value);
    const SmallFormat::Rung *last = format.ladder + format.rungs - 1 - (saturates && TypesOf(type) & FLOATS_8);
    const SmallFormat::Rung *rung = std::lower_bound(
        format.ladder, last, magnitude, [](SmallFormat::Rung each, float wanted) { return each.magnitude < wanted; });
    if (rung->magnitude > magnitude && !RoundsUp(value, rung[-1], *rung, mode))
    {
        --rung;
    }
    // HiF8 has one zero: the other's code is its NaN.
    const bool isSigned = std::signbit(value) && (rung->code != 0 || type != Scalar::HIFLOAT8);
    return rung->code | (isSigned ? format.signBit : 0);
}

}  // namespace coc::sim::isa
