// Ascend950's register-level vector interface, which is called both Reg and MicroAPI: its types and its masks.
#pragma once

#include "ascendc/unmodelled.h"

#pragma GCC visibility push(default)
namespace coc::sim::isa
{

constexpr uint32_t REGISTER_BYTES = AscendC::VECTOR_REG_WIDTH;

/// A register is a local variable, so it starts as zeros, which say that nothing has set it.
struct VectorRegister
{
    uint8_t bytes[REGISTER_BYTES];
    uint32_t states[REGISTER_BYTES];  // see isa/register_op.h
};

/// An entry for each byte of a register. That of an element's first byte decides for the element.
struct MaskLanes
{
    uint8_t entries[REGISTER_BYTES];
};

/// Turns on every `step`-th of the first `count` elements.
void SetMaskLanes(MaskLanes &mask, uint32_t elementBytes, uint32_t count, uint32_t step);
/// Whether a Cast follows its own SatMode: the opposite of bit 60 of the control register. Other bits are a gap.
bool &CastsChooseSaturation(int firstBit, int lastBit);

}  // namespace coc::sim::isa
#pragma GCC visibility pop

#define __VEC_SCOPE__

namespace AscendC
{

template <auto FUNCTION, class... Args>
void VF_CALL(Args &&...args)
{
    FUNCTION(static_cast<Args &&>(args)...);
}

/// Only bit 60 is modelled. While it is set, as it is at first, the SatMode of a register's Cast has no effect.
template <int8_t FIRST, int8_t LAST>
void SetCtrlSpr(int64_t value)
{
    coc::sim::isa::CastsChooseSaturation(FIRST, LAST) = !value;
}

template <int8_t FIRST, int8_t LAST>
int64_t GetCtrlSpr()
{
    return !coc::sim::isa::CastsChooseSaturation(FIRST, LAST);
}

namespace Reg
{

struct DefaultType;

struct RegTrait
{
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne;

template <class T, const RegTrait & = RegTraitNumOne>
struct RegTensor : coc::sim::isa::VectorRegister
{
    using ActualT = T;
};

struct MaskReg : coc::sim::isa::MaskLanes
{
};

// clang-format off
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
// clang-format on

template <class T, MaskPattern PATTERN = MaskPattern::ALL, const RegTrait & = RegTraitNumOne>
MaskReg CreateMask()
{
    constexpr uint32_t ALL = VECTOR_REG_WIDTH / sizeof(T);
    constexpr uint32_t COUNTS[] = {ALL, 1, 2, 3, 4, 8, 16, 32, 64, 128, ALL, ALL, ALL / 2, ALL / 4, 0};
    constexpr uint32_t COUNT = COUNTS[static_cast<int>(PATTERN)];
    MaskReg mask;
    SetMaskLanes(mask, sizeof(T), COUNT, PATTERN == MaskPattern::M3 ? 3 : PATTERN == MaskPattern::M4 ? 4 : 1);
    return mask;
}

/// Turns on up to `remaining` elements, and takes them off it.
template <class T, const RegTrait & = RegTraitNumOne>
MaskReg UpdateMask(uint32_t &remaining)
{
    MaskReg mask;
    SetMaskLanes(mask, sizeof(T), remaining, 1);
    remaining -= min(remaining, static_cast<uint32_t>(VECTOR_REG_WIDTH / sizeof(T)));
    return mask;
}

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

template <auto FUNCTION, class... Args>
void asc_vf_call(Args &&...args)
{
    FUNCTION(static_cast<Args &&>(args)...);
}
