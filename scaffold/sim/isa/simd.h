// Vector code for whichever processor the runtime is compiled on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace coc::sim::isa
{

/// The compiler splits a vector that is wider than the machine's registers.
template <class T, int N>
using Simd __attribute__((ext_vector_type(N))) = T;

// These two need no alignment.
template <class T>
__attribute__((always_inline)) inline T Load(const void *from)
{
    T value;
    __builtin_memcpy(&value, from, sizeof(T));
    return value;
}

template <class T>
__attribute__((always_inline)) inline void Store(void *to, T value)
{
    __builtin_memcpy(to, &value, sizeof(T));
}

#ifdef __AVX512BW__
/// Transposes one fractal of 16 x 16 elements of 16 bits.
__attribute__((min_vector_width(512))) inline void Transpose16x16(uint8_t *to, const uint8_t *from)
{
    using TwoRows = Simd<uint16_t, 32>;
    TwoRows rows[8];
    __builtin_memcpy(rows, from, sizeof(rows));
    // Four perfect shuffles of the 256 elements exchange the four bits of the row with those of the column.
#pragma unroll
    for (int round = 0; round < 4; ++round)
    {
        TwoRows next[8];
#pragma unroll
        for (int i = 0; i < 4; ++i)
        {
            next[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 32, 1, 33, 2, 34, 3, 35, 4, 36, 5, 37, 6, 38,
                                                  7, 39, 8, 40, 9, 41, 10, 42, 11, 43, 12, 44, 13, 45, 14, 46, 15, 47);
            next[2 * i + 1] =
                __builtin_shufflevector(rows[i], rows[i + 4], 16, 48, 17, 49, 18, 50, 19, 51, 20, 52, 21, 53, 22, 54,
                                        23, 55, 24, 56, 25, 57, 26, 58, 27, 59, 28, 60, 29, 61, 30, 62, 31, 63);
        }
        __builtin_memcpy(rows, next, sizeof(rows));
    }
    __builtin_memcpy(to, rows, sizeof(rows));
}
#else
/// The same with registers of 16 bytes, a quarter at a time.
inline void Transpose16x16(uint8_t *to, const uint8_t *from)
{
    using Row = Simd<uint16_t, 8>;
    for (int quarter = 0; quarter < 4; ++quarter)
    {
        const int top = quarter / 2 * 8, left = quarter % 2 * 8;
        Row rows[8];
#pragma unroll
        for (int i = 0; i < 8; ++i)
        {
            rows[i] = Load<Row>(from + (top + i) * 32 + left * 2);
        }
        // Three perfect shuffles of the 64 elements exchange the three bits of the row with those of the column.
#pragma unroll
        for (int round = 0; round < 3; ++round)
        {
            Row next[8];
#pragma unroll
            for (int i = 0; i < 4; ++i)
            {
                next[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
                next[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
            }
            __builtin_memcpy(rows, next, sizeof(rows));
        }
#pragma unroll
        for (int i = 0; i < 8; ++i)
        {
            Store(to + (left + i) * 32 + top * 2, rows[i]);
        }
    }
}
#endif

}  // namespace coc::sim::isa
