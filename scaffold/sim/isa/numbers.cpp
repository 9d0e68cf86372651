#include "numbers.h"

#include "simd.h"

namespace coc::sim::isa
{
namespace
{

template <class To, class From>
void ConvertAll(void *__restrict to, const void *__restrict from, uint32_t count)
{
#pragma clang loop interleave(disable)
    for (size_t i = 0; i < count; ++i)
    {
        Store(static_cast<To *>(to) + i, static_cast<To>(Load<From>(static_cast<const From *>(from) + i)));
    }
}

/// Calls `body` with a value of the integer type.
template <class Body>
void WithInteger(Scalar type, Body body)
{
    switch (type)
    {
        case Scalar::INT8:
            return body(int8_t{});
        case Scalar::UINT8:
            return body(uint8_t{});
        case Scalar::INT16:
            return body(int16_t{});
        case Scalar::UINT16:
            return body(uint16_t{});
        case Scalar::INT32:
            return body(int32_t{});
        case Scalar::UINT32:
            return body(uint32_t{});
        default:
            return body(int64_t{});
    }
}

}  // namespace

void Widen(float *to, const void *from, Scalar type, uint32_t count)
{
    switch (type)
    {
        case Scalar::HALF:
            return ConvertAll<float, half>(to, from, count);
        case Scalar::BFLOAT16:
            return ConvertAll<float, bfloat16_t>(to, from, count);
        case Scalar::INT32:
            return ConvertAll<float, int32_t>(to, from, count);
        default:
            return ConvertAll<float, float>(to, from, count);
    }
}

void Narrow(void *to, const float *from, Scalar type, uint32_t count)
{
    switch (type)
    {
        case Scalar::HALF:
            return ConvertAll<half, float>(to, from, count);
        case Scalar::BFLOAT16:
            return ConvertAll<bfloat16_t, float>(to, from, count);
        default:
            return ConvertAll<float, float>(to, from, count);
    }
}

void Widen(int64_t *to, const void *from, Scalar type, uint32_t count)
{
    WithInteger(type, [=](auto sample) { ConvertAll<int64_t, decltype(sample)>(to, from, count); });
}

void Narrow(void *to, const int64_t *from, Scalar type, uint32_t count)
{
    WithInteger(type, [=](auto sample) { ConvertAll<decltype(sample), int64_t>(to, from, count); });
}

}  // namespace coc::sim::isa
