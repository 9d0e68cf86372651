// What bisheng builds into the language. The toolchain includes this before every kernel source, and compiles that
// source twice: for the cube cores and the host, and with COC_SIM_VECTOR_CORE for the vector cores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// The device check reads each source once more with the address spaces on. Nothing runs from that reading.
#ifdef COC_SIM_ADDRESS_SPACES
#define COC_SIM_SPACE(number) __attribute__((address_space(number)))
#else
#define COC_SIM_SPACE(number)
#endif
#define __gm__ COC_SIM_SPACE(101)
#define __ubuf__ COC_SIM_SPACE(102)
#define __cbuf__ COC_SIM_SPACE(103)
#define __ca__ COC_SIM_SPACE(104)
#define __cb__ COC_SIM_SPACE(105)
#define __cc__ COC_SIM_SPACE(106)
#define __fbuf__ COC_SIM_SPACE(107)
#define __biasbuf__ COC_SIM_SPACE(108)
#define __local_mem__ __ubuf__

// The device check finds these marks in the compiled code.
#define __global__ __attribute__((annotate("kernel")))
#define __aicore__ __attribute__((annotate("device")))
#define __host__ __attribute__((annotate("host")))
#define __simd_vf__ __aicore__
#define __simd_callee__ __aicore__
#define __mix__(cube, vector)
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define GM_ADDR __gm__ uint8_t*

// CATLASS spells these with an attribute syntax that only bisheng reads, so its header is kept out by its own guard.
#define CATLASS_DETAIL_MACROS_HPP
#define CATLASS_DEVICE inline __aicore__
#define CATLASS_HOST_DEVICE inline __host__ __aicore__
#define CATLASS_GLOBAL __global__ __aicore__

using half = _Float16;
#define __fp16 _Float16

struct bfloat16_t
{
    uint16_t bits;

    bfloat16_t() = default;

    /// Rounds to nearest, ties to even.
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || std::is_same_v<T, half>>>
    constexpr bfloat16_t(T value) : bits(Round(__builtin_bit_cast(uint32_t, static_cast<float>(value))))
    {
    }

    constexpr operator float() const { return __builtin_bit_cast(float, static_cast<uint32_t>(bits) << 16); }

   private:
    static constexpr uint16_t Round(uint32_t word)
    {
        bool isNan = (word & 0x7fffffff) > 0x7f800000;
        return isNan ? (word >> 16) | 0x40 : (word + 0x7fff + ((word >> 16) & 1)) >> 16;
    }
};
#define __bf16 bfloat16_t

enum pipe_t
{
    PIPE_S,
    PIPE_V,
    PIPE_M,
    PIPE_MTE1,
    PIPE_MTE2,
    PIPE_MTE3,
    PIPE_ALL,
    PIPE_FIX = 10
};

enum event_t
{
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7
};

namespace AscendC
{
constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
}  // namespace AscendC

#ifdef COC_SIM_VECTOR_CORE
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::AIC;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

/// The scalar unit has a square root. Without this, a float would go to the C library's, as a double.
template <class T, class = std::enable_if_t<std::is_same_v<T, float>>>
T sqrt(T value)
{
    return __builtin_sqrtf(value);
}

// Plain overloads: as templates they would be ambiguous with tla::min and tla::max.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#define COC_SIM_MIN_MAX(A, B)                                                  \
    constexpr std::common_type_t<A, B> min(A a, B b) { return b < a ? b : a; } \
    constexpr std::common_type_t<A, B> max(A a, B b) { return a < b ? b : a; }
#define COC_SIM_MIN_MAX_WITH(A) \
    COC_SIM_MIN_MAX(A, int32_t) COC_SIM_MIN_MAX(A, uint32_t) COC_SIM_MIN_MAX(A, int64_t) COC_SIM_MIN_MAX(A, uint64_t)
COC_SIM_MIN_MAX_WITH(int32_t)
COC_SIM_MIN_MAX_WITH(uint32_t)
COC_SIM_MIN_MAX_WITH(int64_t)
COC_SIM_MIN_MAX_WITH(uint64_t)
COC_SIM_MIN_MAX(float, float)
#undef COC_SIM_MIN_MAX_WITH
#undef COC_SIM_MIN_MAX
#pragma GCC diagnostic pop
