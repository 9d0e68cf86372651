// Launches the kernel on PTO's CPU simulator. launch_npu.h has the same interface.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <cstdint>

extern "C" void pto_gemm_basic_sim(uint8_t** data);

namespace
{
constexpr auto kDispatchKey = c10::DispatchKey::CPU;
constexpr auto kDeviceType = c10::DeviceType::CPU;

at::Tensor RowMajor(const at::Tensor& tensor) { return tensor.contiguous(); }

void Launch(std::array<uint8_t*, 3> data)
{
    // Returns when every core has finished.
    pto_gemm_basic_sim(data.data());
}
}  // namespace
