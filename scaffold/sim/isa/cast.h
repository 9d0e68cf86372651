// What the Cast on tensors shares with the one on registers.
#pragma once

#include "support.h"

namespace coc::sim::isa
{

/// What becomes of a value beyond the target's range. An integer that does not saturate keeps its low bits.
struct Saturation
{
    bool ofReals = false;
    bool ofIntegers = true;
};

/// Reports a pair of types or a rounding mode that the hardware lacks.
void CheckConversion(const char *name, const Operand &dst, const Operand &src, AscendC::RoundMode mode);

/// Converts up to MAX_LANES packed elements, of any pair of types. Only the types of `dst` and `src` count.
void ConvertLanes(uint8_t *to, const Operand &dst, const uint8_t *from, const Operand &src, uint32_t lanes,
                  AscendC::RoundMode mode, Saturation saturation = {}, float scale = 1);

}  // namespace coc::sim::isa
