// The part of the AscendCL host interface that operators use. Plain host compilers read this too.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Host code names __fp16, which Arm compilers have and g++ on x86-64 has not.
#if !defined(__fp16) && defined(__FLT16_MAX__) && (defined(__clang__) || !defined(__aarch64__))
#define __fp16 _Float16
#elif !defined(__fp16) && !defined(__aarch64__)
struct __fp16 { uint16_t bits; };
#endif

using aclError = int;
using aclrtStream = void *;
using aclrtEvent = void *;
using aclrtContext = void *;
using aclFloat16 = uint16_t;

constexpr aclError ACL_SUCCESS = 0;
constexpr aclError ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
constexpr aclError ACL_ERROR_INTERNAL_ERROR = 500000;

enum aclrtMemMallocPolicy
{
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY
};

enum aclrtMemcpyKind
{
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE
};

#pragma GCC visibility push(default)
extern "C"
{
    aclError aclInit(const char *configPath);
    aclError aclFinalize();
    const char *aclGetRecentErrMsg();
    const char *aclrtGetSocName();

    aclError aclrtSetDevice(int32_t device);
    aclError aclrtGetDevice(int32_t *device);
    aclError aclrtResetDevice(int32_t device);
    aclError aclrtGetDeviceCount(uint32_t *count);
    aclError aclrtSynchronizeDevice();

    aclError aclrtCreateStream(aclrtStream *stream);
    aclError aclrtDestroyStream(aclrtStream stream);
    aclError aclrtSynchronizeStream(aclrtStream stream);
    aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t milliseconds);

    aclError aclrtCreateEvent(aclrtEvent *event);
    aclError aclrtDestroyEvent(aclrtEvent event);
    aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
    aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
    aclError aclrtSynchronizeEvent(aclrtEvent event);
    aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);

    aclError aclrtMalloc(void **data, size_t size, aclrtMemMallocPolicy policy);
    aclError aclrtFree(void *data);
    aclError aclrtMallocHost(void **data, size_t size);
    aclError aclrtFreeHost(void *data);
    aclError aclrtMemcpy(void *to, size_t capacity, const void *from, size_t bytes, aclrtMemcpyKind kind);
    aclError aclrtMemcpyAsync(void *to, size_t capacity, const void *from, size_t bytes, aclrtMemcpyKind kind,
                              aclrtStream stream);
    aclError aclrtMemset(void *data, size_t capacity, int32_t value, size_t bytes);
    aclError aclrtMemsetAsync(void *data, size_t capacity, int32_t value, size_t bytes, aclrtStream stream);

    /// From the runtime library below AscendCL: the address that cross-core flags need.
    int32_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length);
}
#pragma GCC visibility pop
