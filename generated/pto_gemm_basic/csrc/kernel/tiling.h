// The problem and its tiling, for both the kernel and the host.
#pragma once

#include <cstdint>

namespace gemm
{
constexpr uint32_t M = 512;
constexpr uint32_t K = 2048;
constexpr uint32_t N = 1536;

// One core's share. K is never split, so no two cores write the same output.
constexpr uint32_t singleCoreM = 128;
constexpr uint32_t singleCoreK = K;
constexpr uint32_t singleCoreN = 256;

// What one matmul instruction takes.
constexpr uint32_t baseM = 128;
constexpr uint32_t baseK = 64;
constexpr uint32_t baseN = 256;

constexpr uint32_t coresM = (M + singleCoreM - 1) / singleCoreM;
constexpr uint32_t coresN = (N + singleCoreN - 1) / singleCoreN;
constexpr uint32_t blockDim = coresM * coresN;
}  // namespace gemm
