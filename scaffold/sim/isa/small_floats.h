// The floating-point formats of 8 and 4 bits: FP8 and FP4 as the Open Compute Project defines them, E1M2, HiF8, and
// E8M0, in which MX scales are stored.
#pragma once

#include "ascendc/types.h"

namespace coc::sim::isa
{

/// The value of each of the format's codes.
const float *ValuesOf(Scalar type);

/// Unless it `saturates`, a value beyond the range gives an infinity, or NaN in E4M3, which has none.
/// The 4-bit formats have neither, so they always saturate. Saturation turns NaN into zero.
uint8_t Encode(float value, Scalar type, AscendC::RoundMode mode, bool saturates);

/// Element `index` of 4-bit data, in which the first of two is the low half of their byte.
inline uint8_t NibbleAt(const uint8_t *data, uint32_t index) { return data[index / 2] >> index % 2 * 4 & 0xf; }

}  // namespace coc::sim::isa
