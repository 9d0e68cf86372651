#include "product.h"

#include "simd.h"
#include "small_floats.h"

// Vectors never cross this file's boundary, so how they are passed does not matter.
#pragma clang diagnostic ignored "-Wpsabi"

namespace coc::sim::isa
{
namespace
{

constexpr uint32_t SIDE = FRACTAL_ROWS;

/// K is worked through in slices of this length, with both operands widened to float. A slice's sum of int8 products
/// stays below 2^24, so integers share the float kernel and are still exact.
constexpr uint32_t SLICE = 64;
/// Rows of A that are widened at a time.
constexpr uint32_t PANEL = 256;

using Floats = Simd<float, SIDE>;
using Ints = Simd<int32_t, SIDE>;
using Words = Simd<uint32_t, SIDE>;

// As a TYPE below, each of these stands for all the floating-point formats of its width, which are looked up in tables.
constexpr Scalar ANY_8_BITS = Scalar::FP8_E4M3;
constexpr Scalar ANY_4_BITS = Scalar::FP4_E2M1;

template <Scalar TYPE>
constexpr uint32_t PER_ROW = TYPE == Scalar::OTHER || TYPE == ANY_4_BITS  ? 64
                             : TYPE == Scalar::INT8 || TYPE == ANY_8_BITS ? 32
                             : TYPE == Scalar::FLOAT                      ? 8
                                                                          : 16;

/// Widens the 32 bytes of one row of a fractal.
template <Scalar TYPE>
void WidenRow(float *to, const uint8_t *from)
{
    if constexpr (TYPE == Scalar::HALF)
    {
        Store(to, __builtin_convertvector(Load<Simd<half, SIDE>>(from), Floats));
    }
    else if constexpr (TYPE == Scalar::BFLOAT16)
    {
        Store(to, __builtin_convertvector(Load<Simd<uint16_t, SIDE>>(from), Words) << 16);
    }
    else if constexpr (TYPE == Scalar::INT8)
    {
        Store(to, __builtin_convertvector(Load<Simd<int8_t, 2 * SIDE>>(from), Simd<float, 2 * SIDE>));
    }
    else if constexpr (TYPE == Scalar::OTHER)
    {
        for (uint32_t i = 0; i < BLOCK_BYTES; ++i)
        {
            to[2 * i] = static_cast<int8_t>(from[i] << 4) >> 4;
            to[2 * i + 1] = static_cast<int8_t>(from[i]) >> 4;
        }
    }
    else
    {
        std::memcpy(to, from, BLOCK_BYTES);
    }
}

/// The 16 rows from `top` on, from `k` on. `allK` is the length of the whole product.
template <Scalar TYPE>
FractalMatrix SliceOf(FractalMatrix matrix, uint32_t top, uint32_t k, uint32_t allK)
{
    static_assert(SLICE == MX_DEPTH);
    matrix.data += top / SIDE * matrix.rowPitch + k / PER_ROW<TYPE> * matrix.kPitch;
    if (matrix.scales)
    {
        matrix.scales += (top / SIDE * allK + k) / MX_DEPTH * BLOCK_BYTES;
    }
    return matrix;
}

template <Scalar TYPE>
void LookUpRows(float *to, const FractalMatrix &slice, uint32_t depth)
{
    const float *values = ValuesOf(slice.type), *powers = ValuesOf(Scalar::FP8_E8M0);
    for (uint32_t k = 0; k < depth; k += MX_GROUP)
    {
        const uint8_t *from = slice.data + (TYPE == ANY_4_BITS ? k / 2 : k / MX_GROUP * slice.kPitch);
        for (uint32_t row = 0; row < SIDE; ++row, from += BLOCK_BYTES)
        {
            const float scale = slice.scales ? powers[slice.scales[2 * row + k / MX_GROUP]] : 1;
            for (uint32_t i = 0; i < MX_GROUP; ++i)
            {
                to[row * SLICE + k + i] = values[TYPE == ANY_4_BITS ? NibbleAt(from, i) : from[i]] * scale;
            }
        }
    }
}

/// Widens one slice of 16 rows into to[row][SLICE].
template <Scalar TYPE>
void PackRows(float *to, const FractalMatrix &slice, uint32_t depth)
{
    if constexpr (IsSmallFloat(TYPE))
    {
        return LookUpRows<TYPE>(to, slice, depth);
    }
    const uint8_t *from = slice.data;
    for (uint32_t k = 0; k < depth; k += PER_ROW<TYPE>, from += slice.kPitch)
    {
#pragma unroll 2
        for (size_t row = 0; row < SIDE; ++row)
        {
            WidenRow<TYPE>(to + row * SLICE + k, from + row * BLOCK_BYTES);
        }
    }
}

/// Widens one slice of 16 rows into to[k][row].
template <Scalar TYPE>
void PackColumns(float *to, const FractalMatrix &slice, uint32_t depth)
{
    if constexpr (PER_ROW<TYPE> == SIDE)
    {
        const uint8_t *from = slice.data;
        for (uint32_t k = 0; k < depth; k += SIDE, from += slice.kPitch)
        {
            uint8_t turned[FRACTAL_BYTES];
            Transpose16x16(turned, from);
            for (size_t i = 0; i < SIDE; ++i)
            {
                WidenRow<TYPE>(to + (k + i) * SIDE, turned + i * BLOCK_BYTES);
            }
        }
    }
    else
    {
        float rows[SIDE * SLICE];
        PackRows<TYPE>(rows, slice, depth);
#pragma clang loop vectorize(disable) unroll(disable)
        for (size_t k = 0; k < depth; ++k)
        {
            for (size_t row = 0; row < SIDE; ++row)
            {
                to[k * SIDE + row] = rows[row * SLICE + k];
            }
        }
    }
}

/// ROWS x 16 elements of C, held in registers for a whole slice.
template <uint32_t ROWS, bool INTEGER>
__attribute__((always_inline)) inline void Tile(uint8_t *c, const float *a, const float *b, uint32_t depth,
                                                bool accumulate)
{
#pragma clang fp contract(fast)
    Floats sums[ROWS] = {};
    for (size_t row = 0; row < ROWS; ++row)
    {
        __builtin_prefetch(c + row * sizeof(Floats));
    }
#pragma unroll 4
    for (size_t k = 0; k < depth; ++k)
    {
        const Floats column = Load<Floats>(b + k * SIDE);
#pragma unroll
        for (size_t row = 0; row < ROWS; ++row)
        {
            sums[row] += a[row * SLICE + k] * column;
        }
    }
#pragma unroll
    for (size_t row = 0; row < ROWS; ++row, c += sizeof(Floats))
    {
        if constexpr (INTEGER)
        {
            const Words sum = __builtin_bit_cast(Words, __builtin_convertvector(sums[row], Ints));
            Store(c, accumulate ? Load<Words>(c) + sum : sum);
        }
        else
        {
            Store(c, accumulate ? Load<Floats>(c) + sums[row] : sums[row]);
        }
    }
}

/// A column of fractals of C.
template <bool INTEGER>
__attribute__((noinline, min_vector_width(512))) void Strip(uint8_t *c, const float *a, const float *b, uint32_t rows,
                                                            uint32_t depth, bool accumulate)
{
    for (uint32_t m = 0; m < rows; m += SIDE, c += SIDE * sizeof(Floats), a += SIDE * SLICE)
    {
#ifdef __AVX512F__
        Tile<SIDE, INTEGER>(c, a, b, depth, accumulate);
#else
        // Six rows are the most that AVX2's and NEON's registers hold beside a row of B.
        Tile<6, INTEGER>(c, a, b, depth, accumulate);
        Tile<5, INTEGER>(c + 6 * sizeof(Floats), a + 6 * SLICE, b, depth, accumulate);
        Tile<5, INTEGER>(c + 11 * sizeof(Floats), a + 11 * SLICE, b, depth, accumulate);
#endif
    }
}

template <Scalar TYPE>
void MultiplyAs(const Product &p)
{
    constexpr bool INTEGER = TYPE == Scalar::INT8 || TYPE == Scalar::OTHER;
    // Too large for a core's stack. No other core runs in the middle of a product.
    alignas(64) static float a[PANEL * SLICE];
    alignas(64) static float b[SLICE * SIDE];
    const uint32_t allRows = RoundUp(p.m, SIDE);
    for (uint32_t top = 0; top < allRows; top += PANEL)
    {
        const uint32_t rows = min(PANEL, allRows - top);
        for (uint32_t k = 0; k < p.k; k += SLICE)
        {
            const uint32_t depth = min(SLICE, p.k - k);
            for (uint32_t m = 0; m < rows; m += SIDE)
            {
                PackRows<TYPE>(a + m * SLICE, SliceOf<TYPE>(p.a, top + m, k, p.k), depth);
            }
            for (uint32_t n = 0; n < p.n; n += SIDE)
            {
                PackColumns<TYPE>(b, SliceOf<TYPE>(p.b, n, k, p.k), depth);
                Strip<INTEGER>(p.c + (n / SIDE * allRows + top) * sizeof(Floats), a, b, rows, depth,
                               p.accumulate || k > 0);
            }
        }
    }
}

}  // namespace

void Multiply(const Product &product)
{
    switch (product.a.type)
    {
        case Scalar::HALF:
            return MultiplyAs<Scalar::HALF>(product);
        case Scalar::BFLOAT16:
            return MultiplyAs<Scalar::BFLOAT16>(product);
        case Scalar::FLOAT:
            return MultiplyAs<Scalar::FLOAT>(product);
        case Scalar::INT8:
            return MultiplyAs<Scalar::INT8>(product);
        case Scalar::OTHER:
            return MultiplyAs<Scalar::OTHER>(product);
        default:
            return TypesOf(product.a.type) & FP4 ? MultiplyAs<ANY_4_BITS>(product) : MultiplyAs<ANY_8_BITS>(product);
    }
}

}  // namespace coc::sim::isa
