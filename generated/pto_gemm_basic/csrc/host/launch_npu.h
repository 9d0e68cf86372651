// Launches the kernel on an NPU through torch_npu. launch_cpu.h has the same interface.
#pragma once

#include <ATen/core/Tensor.h>
#include <torch_npu/csrc/core/npu/NPUFormat.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>
#include <torch_npu/csrc/framework/OpCommand.h>

#include <array>
#include <cstdint>

#include "../kernel/tiling.h"

// ascendc.cmake writes this header from the kernel's signature.
#include "aclrtlaunch_pto_gemm_basic_custom.h"

namespace
{
constexpr auto kDispatchKey = c10::DispatchKey::PrivateUse1;
constexpr auto kDeviceType = c10::DeviceType::PrivateUse1;

// torch_npu may keep a matrix in fractals and still call it contiguous.
at::Tensor RowMajor(const at::Tensor& tensor)
{
    const bool fractal = at_npu::native::get_npu_format(tensor) == ACL_FORMAT_FRACTAL_NZ;
    return (fractal ? at_npu::native::npu_format_cast(tensor, ACL_FORMAT_ND) : tensor).contiguous();
}

void Launch(std::array<uint8_t*, 3> data)
{
    // torch_npu's task queue keeps the launch in order with other operators, so there is no need to drain it.
    const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
    const auto task = [stream, data]() -> int
    {
        const auto kernel = ACLRT_LAUNCH_KERNEL(pto_gemm_basic_custom);
        return kernel(gemm::blockDim, stream, data[0], data[1], data[2]);
    };
    at_npu::native::OpCommand::RunOpApi("pto_gemm_basic_custom", task);
}
}  // namespace
