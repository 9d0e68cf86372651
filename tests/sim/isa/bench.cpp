// Runs one snippet of Ascend C on one core: bench INDEX FILE. The file holds the arrays x, y and z, and is replaced by
// z.
#include <acl/acl.h>
#include <kernel_operator.h>

#include <cstdlib>
#include <fstream>
#include <vector>

using namespace AscendC;

constexpr uint32_t ARRAY_BYTES = 32 * 1024;

template <class T>
LocalTensor<T> At(TPosition position, uint32_t offset = 0)
{
    return LocalTensor<T>(position, offset, ARRAY_BYTES / sizeof(T));
}

// The vector core finds copies of the arrays in UB, and its z is copied back. Nothing has written to `fresh`.
#define x(T) At<T>(TPosition::VECCALC)
#define y(T) At<T>(TPosition::VECCALC, ARRAY_BYTES)
#define z(T) At<T>(TPosition::VECCALC, 2 * ARRAY_BYTES)
#define fresh(T) At<T>(TPosition::VECCALC, 3 * ARRAY_BYTES)
#define pointer(ARRAY, T) reinterpret_cast<T *>(ARRAY(T).GetPhyAddr())
#define gx(T) Global<T>(arrays)
#define gy(T) Global<T>(arrays + ARRAY_BYTES)
#define gz(T) Global<T>(arrays + 2 * ARRAY_BYTES)
#define l1a(T) At<T>(TPosition::A1)
#define l1b(T) At<T>(TPosition::B1, ARRAY_BYTES)
#define l0a(T) At<T>(TPosition::A2)
#define l0b(T) At<T>(TPosition::B2)
#define l0c(T) At<T>(TPosition::CO1)

template <class T>
GlobalTensor<T> Global(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T *>(address));
    return tensor;
}

/// Lets a snippet for both kinds of core run on the cube core first, and then on its two vector cores.
inline void AfterTheCube()
{
    g_coreType == AIC ? CrossCoreSetFlag<2, PIPE_FIX>(0) : CrossCoreWaitFlag(0);
    PipeBarrier<PIPE_ALL>();
}

inline void Drain() { PipeBarrier<PIPE_ALL>(); }

struct Snippet
{
    int32_t core;
    bool stagesArrays;
    void (*body)(GM_ADDR arrays);
};

#include "snippets.h"

__global__ __aicore__ void Bench(int index, GM_ADDR arrays)
{
    const Snippet &snippet = SNIPPETS[index];
    if (snippet.core != MIX && (snippet.core != g_coreType || GetBlockIdx() != 0))
    {
        return;
    }
    if (snippet.stagesArrays)
    {
        DataCopy(x(uint8_t), gx(uint8_t), 3 * ARRAY_BYTES);
        Drain();
    }
    snippet.body(arrays);
    if (snippet.stagesArrays)
    {
        Drain();
        DataCopy(gz(uint8_t), z(uint8_t), ARRAY_BYTES);
    }
}

int main(int, char **argv)
{
    std::vector<char> host(3 * ARRAY_BYTES);
    std::ifstream(argv[2], std::ios::binary).read(host.data(), host.size());
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtStream stream;
    aclrtCreateStream(&stream);
    uint8_t *arrays;
    aclrtMalloc(reinterpret_cast<void **>(&arrays), host.size(), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(arrays, host.size(), host.data(), host.size(), ACL_MEMCPY_HOST_TO_DEVICE);
    Bench<<<1, nullptr, stream>>>(std::atoi(argv[1]), arrays);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(host.data(), ARRAY_BYTES, arrays + 2 * ARRAY_BYTES, ARRAY_BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
    std::ofstream(argv[2], std::ios::binary).write(host.data(), ARRAY_BYTES);
}
