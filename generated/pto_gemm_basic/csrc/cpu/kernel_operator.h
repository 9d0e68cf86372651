// Takes the place of CANN's kernel_operator.h when the kernel is built for PTO's CPU simulator.
#pragma once

#include <bit>
#include <cstdint>

#define GM_ADDR uint8_t*

// Where the standard library has no bfloat16, PTO makes bfloat16_t another name for fp16. Put a real one in its place.
#define bfloat16_t pto_placeholder_bfloat16
#include <pto/common/type.hpp>
#undef bfloat16_t

struct bfloat16_t
{
    uint16_t bits;

    bfloat16_t() = default;
    constexpr bfloat16_t(float value) : bits(RoundToNearestEven(value)) {}
    constexpr operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

    static constexpr uint16_t RoundToNearestEven(float value)
    {
        const auto wide = std::bit_cast<uint32_t>(value);
        const bool nan = (wide & 0x7FFFFFFF) > 0x7F800000;
        return nan ? 0x7FC0 : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
    }
};
