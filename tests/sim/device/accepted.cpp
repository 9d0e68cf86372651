// Code that is close to a rule of bisheng and does not break it.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "kernel_operator.h"
#include "shmem.h"

#define OWN_MARK inline __aicore__

constexpr uint32_t TABLE[4] = {1, 2, 4, 8};
const float SCALE = 0.5;
__gm__ int32_t inGlobalMemory = 10;
__aicore__ int DefinedElsewhere(int value);

__aicore__ constexpr uint32_t Sum(uint32_t n) { return n ? n + Sum(n - 1) : 0; }
__forceinline__[host, aicore] int OnBothSides(int value) { return value + 1; }
OWN_MARK float Halved(float value) { return value * SCALE; }

// clang prefers the first for two ints. bisheng passes over it, since it is for the host.
template <class T>
constexpr T Larger(T a, T b)
{
    return a < b ? b : a;
}
template <class T, class U>
CATLASS_HOST_DEVICE constexpr T Larger(T a, U b)
{
    return a < b ? b : a;
}

// The same, where a using-directive brings the two together.
namespace Tiling
{
constexpr int Smaller(int a, int b) { return a < b ? a : b; }
}  // namespace Tiling
using namespace Tiling;
template <class T>
CATLASS_HOST_DEVICE constexpr T Smaller(T a, T b)
{
    return a < b ? a : b;
}

struct Defaulted
{
    Defaulted() = default;
    AscendC::GlobalTensor<half> tensor;
    int value = 1;
};

struct Implicit : Defaulted
{
    CATLASS_DEVICE ~Implicit() { AscendC::PipeBarrier<PIPE_ALL>(); }
    CATLASS_DEVICE int Later() const;
};

CATLASS_DEVICE
int Implicit::Later() const { return value; }

CATLASS_DEVICE void First(int n)
{
    float large[5000];
    large[n] = 1;
}

CATLASS_DEVICE void Second(int n)
{
    float large[5000];
    large[n] = 1;
}

CATLASS_DEVICE void OneAfterAnother(int n)
{
    {
        float large[5000];
        large[n] = 1;
    }
    for (int i = 0; i < n; ++i)
    {
        float large[5000];
        large[i] = 1;
    }
    // clang-format off
    { float a[5000]; a[n] = 1; } { float a[5000]; a[n] = 2; }
    // clang-format on
    First(n);
}

template <class T>
CATLASS_GLOBAL void Kernel(GM_ADDR data, int32_t n, float x)
{
    constexpr uint32_t AT_COMPILE_TIME = Sum(10) + std::min(1, 2);
    constexpr float LOWEST = std::numeric_limits<float>::lowest();
    static int32_t constantStart = 11;
    float fromLiteral = 0.25;
    float (*pointer)(float) = Halved;
    auto unmarkedLambda = [&](int value) { return value + n; };
    Implicit object;
    n = TABLE[n] + AT_COMPILE_TIME + constantStart + inGlobalMemory + unmarkedLambda(1) + std::move(object).Later();
    x = pointer(LOWEST) + static_cast<float>(n) + static_cast<float>(8U) + sqrt(fromLiteral);
    n = OnBothSides(static_cast<int32_t>(x)) + DefinedElsewhere(shmem_my_pe());
    assert(n > 0);
    AscendC::printf("%f\n", x);

    object.tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(shmem_ptr(data, 0)));
    const half value = object.tensor.GetValue(0);
    object.tensor.SetValue(0, static_cast<half>(static_cast<float>(value) * 2.0f));
    x = AscendC::ToFloat(AscendC::ToBfloat16(x)) + AscendC::ToFloat(static_cast<bfloat16_t>(0));
    aclshmemx_signal_op(reinterpret_cast<__gm__ int32_t *>(data), 1, ACLSHMEM_SIGNAL_SET, 0);
    First(Larger(n, 1));
    Second(Smaller(n, 1));
    OneAfterAnother(n);
}

template <class T>
void Launch(uint8_t *data, uint32_t n)
{
    std::vector<double> onTheHost(OnBothSides(n), n * 0.5);
    GM_ADDR pointer = data;
    Kernel<T><<<1, nullptr, nullptr>>>(data, 1, 1.0f);
}

void Start(uint8_t *data) { Launch<half>(data, 1); }
