// Arithmetic happens on floats and 64-bit integers. These functions take elements there and back.
#pragma once

#include "coc_sim/core.h"

namespace coc::sim::isa
{

/// The most elements in one repeat of a vector instruction.
constexpr uint32_t MAX_LANES = 256;

void Widen(float *to, const void *from, Scalar type, uint32_t count);
void Widen(int64_t *to, const void *from, Scalar type, uint32_t count);
/// Rounds to nearest, ties to even.
void Narrow(void *to, const float *from, Scalar type, uint32_t count);
/// Keeps the low bits.
void Narrow(void *to, const int64_t *from, Scalar type, uint32_t count);

// A NaN wins both.
template <class T>
T Larger(T a, T b)
{
    return a != a || a > b ? a : b;
}

template <class T>
T Smaller(T a, T b)
{
    return a != a || a < b ? a : b;
}

}  // namespace coc::sim::isa
