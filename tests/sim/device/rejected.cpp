// Plain clang compiles all of this. A comment at the end of a line names the rule of bisheng that the line breaks.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <typeinfo>
#include <vector>

#include "kernel_operator.h"
#include "shmem.h"

int counter = 0;
extern const int ELSEWHERE;
thread_local int perThread;
__gm__ int *pointerOnTheHost;
int DefinedElsewhere(int value);

inline int Unmarked() { return AscendC::GetBlockIdx(); }  // host-function
constexpr int Twice(int value) { return 2 * value; }      // host-function
CATLASS_DEVICE int OnlyOnTheDevice() { return 1; }
CATLASS_GLOBAL void OtherKernel() {}

struct Built
{
    Built() : value(1) {}  // host-function
    int value;
};

// A marked function of the same name in another scope is no overload.
CATLASS_DEVICE int Offset() { return 0; }
CATLASS_DEVICE int Hidden(float) { return 0; }

struct Layout
{
    CATLASS_DEVICE int Offset() const { return 0; }
};

struct Span
{
    constexpr int Offset() const { return 1; }  // host-function
};

namespace Own
{
constexpr int Offset() { return 2; }       // host-function
constexpr int Hidden(int n) { return n; }  // host-function
CATLASS_DEVICE int Hides(int n) { return Hidden(n); }
}  // namespace Own

CATLASS_DEVICE int Offsets(Span span) { return span.Offset() + Own::Offset(); }

// The outer array is still there after its name was last used.
CATLASS_GLOBAL void Nested(int n)
{
    float outer[4000];
    float *pointer = outer;
    {
        float inner[5000];  // stack
        inner[n] = pointer[Offsets({}) + Own::Hides(n)];
    }
}

struct Shape
{
    CATLASS_DEVICE virtual int Area() { return 1; }
};

struct Square : Shape
{
};

CATLASS_DEVICE int Even(int n);
CATLASS_DEVICE int Odd(int n) { return n ? Even(n - 1) : 0; }  // recursion
CATLASS_DEVICE int Even(int n) { return n ? Odd(n - 1) : 1; }

CATLASS_DEVICE void Inner(int n)
{
    float larger[5000];  // stack
    larger[n] = 1;
}

CATLASS_DEVICE void Outer(int n)
{
    float large[4000];
    large[n] = 1;
    Inner(n);
}

CATLASS_DEVICE void Numbers(float x, uint32_t n, half one, bfloat16_t brain)
{
    double wide = 1;                // double
    x = x * 0.5;                    // double
    x = x / n;                      // unsigned-float
    n = static_cast<uint32_t>(x);   // unsigned-float
    half two = one + one;           // half-arithmetic
    x = 1.0f / one;                 // half-arithmetic
    n = one < two;                  // half-arithmetic
    brain = brain + brain;          // bfloat16-arithmetic
    x = static_cast<float>(brain);  // bfloat16-arithmetic
}

CATLASS_DEVICE void Library(int n, float x)
{
    n = std::min(n, 4);          // standard-library
    x = floorf(x);               // standard-library
    memcpy(&n, &x, sizeof(n));   // standard-library
    std::vector<int> values(n);  // standard-library
    delete new int;              // allocation
    free(malloc(n));             // allocation
    aclshmem_malloc(n);          // host-function
    DefinedElsewhere(n);         // host-function
}

CATLASS_DEVICE void Language(int n, Shape *shape)
{
    Square square;                        // virtual
    shape->Area();                        // virtual
    n += !dynamic_cast<Square *>(shape);  // rtti
    const void *type = &typeid(int);      // rtti
    static int first = n;                 // static-initialiser
    n += counter;                         // global-variable
    n += ELSEWHERE;                       // global-variable
    n += perThread;                       // global-variable
    n += !pointerOnTheHost;               // global-variable
    OtherKernel();                        // kernel-call
    n += Unmarked() + Twice(n) + Built().value + Even(n);
    throw n;  // exception
}

template <class T>
struct Operator
{
    struct Params
    {
        GM_ADDR data;
        uint8_t *unqualified;
    };

    template <int32_t CORE = g_coreType>
    CATLASS_DEVICE void operator()(Params &params);

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIC>(Params &params)
    {
        AscendC::GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<T *>(params.data));  // address-space
        Numbers(1, 1, 1, {});
        Step<1>();
    }

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIV>(Params &params)
    {
        AscendC::GlobalTensor<uint8_t> tensor;
        tensor.SetGlobalBuffer(params.unqualified);                // address-space
        uint8_t *plain = params.data;                              // address-space
        auto *inUb = reinterpret_cast<__ubuf__ T *>(params.data);  // address-space
        Library(1, 1);
        Language(1, nullptr);
        Outer(1);
    }

    template <int STEP>
    CATLASS_DEVICE void Step();

    template <>
    void Step<1>()  // host-function
    {
    }
};

template <class Op>
CATLASS_GLOBAL void Kernel(typename Op::Params params)
{
    Op()(params);
}

void Launch(uint8_t *data)
{
    Operator<float>::Params params{data, data};
    Kernel<Operator<float>><<<1, nullptr, nullptr>>>(params);
    OnlyOnTheDevice();       // device-function
    AscendC::GetBlockNum();  // device-function
    OtherKernel();           // kernel-call
}
