// Ascend C's element types, buffer positions and constants.
#pragma once

#include "coc_sim/core.h"

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
#define COC_SIM_ASCEND950 1
#else
#define COC_SIM_ASCEND950 0
#endif

template <coc::sim::Scalar TYPE, bool IS_MX>
struct coc::sim::SmallFloat
{
    SmallFloat() = default;

    /// Kernels write 0 for a padding value.
    constexpr SmallFloat(int value) : bits(0)
    {
        if (value != 0)
        {
            Gap("a scalar's conversion to 8- or 4-bit floating point");
        }
    }

    uint8_t bits;
};

using float16_t = half;
using float32_t = float;
using float8_e4m3_t = coc::sim::SmallFloat<coc::sim::Scalar::FP8_E4M3>;
using float8_e5m2_t = coc::sim::SmallFloat<coc::sim::Scalar::FP8_E5M2>;
using float8_e8m0_t = coc::sim::SmallFloat<coc::sim::Scalar::FP8_E8M0>;
using float4_e2m1x2_t = coc::sim::SmallFloat<coc::sim::Scalar::FP4_E2M1>;
using float4_e1m2x2_t = coc::sim::SmallFloat<coc::sim::Scalar::FP4_E1M2>;
using hifloat8_t = coc::sim::SmallFloat<coc::sim::Scalar::HIFLOAT8>;
using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;

namespace AscendC
{

using ::fp4x2_e1m2_t;
using ::fp4x2_e2m1_t;
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
using ::fp8_e8m0_t;
using mx_fp8_e4m3_t = coc::sim::SmallFloat<coc::sim::Scalar::FP8_E4M3, true>;
using mx_fp8_e5m2_t = coc::sim::SmallFloat<coc::sim::Scalar::FP8_E5M2, true>;

/// The numbers by which a host names a tensor's type to a kernel.
enum DataType
{
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_BF16 = 27
};

/// Two of these share a byte of a tensor, the first in its low half.
struct int4b_t
{
    int4b_t() = default;
    constexpr int4b_t(int value) : storage(value & 0xf) {}

    int8_t storage;
};

template <class T>
struct SizeOfBits
{
    static constexpr uint32_t value =
        std::is_same_v<T, int4b_t> || coc::sim::SMALL_FORMAT<T> >= coc::sim::Scalar::FP4_E2M1 ? 4 : sizeof(T) * 8;
};

template <class T, class U>
using IsSameType = std::is_same<T, U>;

template <class T>
using PrimT = T;

namespace Std
{
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::false_type;
using std::integral_constant;
using std::is_same;
using std::is_same_v;
using std::true_type;

template <class T, class... Choices>
constexpr bool is_one_of_v = (std::is_same_v<T, Choices> || ...);
}  // namespace Std

enum class TPosition : uint8_t
{
    GM,
    A1,         // L1, for the left matrix
    B1,         // L1, for the right matrix
    C1,         // L1, for biases and scales
    TSCM,       // L1
    A2,         // L0A
    B2,         // L0B
    CO1,        // L0C
    C2,         // the bias table
    C2PIPE2GM,  // the Fixpipe buffer
    VECIN,      // UB
    VECOUT,     // UB
    VECCALC,    // UB
    LCM = VECCALC,
    MAX  // no buffer
};
using QuePosition = TPosition;

enum class RoundMode : uint8_t
{
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID,
    UNKNOWN = 0xff
};

enum class CacheMode : uint8_t
{
    CACHE_MODE_DISABLE,
    CACHE_MODE_NORMAL,
    CACHE_MODE_LAST,
    CACHE_MODE_PERSISTENT = 4
};

enum class CacheRwMode : uint8_t
{
    READ = 1,
    WRITE,
    RW
};

constexpr int32_t BLOCK_CUBE = 16;
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_BLOCK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr uint64_t MASK_PLACEHOLDER = 0;

constexpr int32_t CeilDivision(int32_t dividend, int32_t divisor)
{
    return divisor == 0 ? 0 : (dividend + divisor - 1) / divisor;
}

constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace AscendC
