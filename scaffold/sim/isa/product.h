// The arithmetic of Mmad, on operands that are laid out as they are in L0A, L0B and L0C.
#pragma once

#include "support.h"

namespace coc::sim::isa
{

/// A matrix in fractals of 16 rows by 32 bytes of K. The rows run along M for A, and along N for B.
struct FractalMatrix
{
    const uint8_t *data;
    uint32_t rowPitch;  // bytes from a fractal to the one with the next 16 rows
    uint32_t kPitch;    // bytes from a fractal to the one with the next 32 bytes of K
    Scalar type;        // OTHER for int4b_t
    /// Null, or MX scales in fractals of 16 rows by 2, which go along K first.
    const uint8_t *scales;
};

/// The length of K that a fractal of MX scales covers.
constexpr uint32_t MX_DEPTH = 2 * MX_GROUP;

struct Product
{
    FractalMatrix a;
    FractalMatrix b;
    uint8_t *c;  // float or int32_t: for each 16 columns, m rounded up to 16 rows of 16 elements
    uint32_t m, n, k;
    bool accumulate;
};

/// Writes whole fractals of C, as the cube does. Elements of A and B beyond k take no part.
void Multiply(const Product &product);

}  // namespace coc::sim::isa
