// The formats ND and NZ.
#pragma once

#include <ATen/ops/constant_pad_nd.h>

#include "torch_npu/device.h"

enum aclFormat
{
    ACL_FORMAT_ND = 2,
    ACL_FORMAT_FRACTAL_NZ = 29
};

namespace at_npu::native
{

inline int64_t get_npu_format(const at::Tensor &tensor)
{
    return coc::sim::npu::BlockOf(tensor).fractals.empty() ? ACL_FORMAT_ND : ACL_FORMAT_FRACTAL_NZ;
}

inline std::vector<int64_t> get_npu_storage_sizes(const at::Tensor &tensor)
{
    return get_npu_format(tensor) == ACL_FORMAT_ND ? tensor.sizes().vec() : coc::sim::npu::BlockOf(tensor).fractals;
}

/// NZ has strips that are 32 bytes wide, one after the other, each with a multiple of 16 rows.
inline at::Tensor npu_format_cast(const at::Tensor &tensor, int64_t format)
{
    using namespace coc::sim::npu;
    if (format == get_npu_format(tensor)) return tensor;
    TORCH_CHECK_NOT_IMPLEMENTED(format == ACL_FORMAT_FRACTAL_NZ && tensor.dim() >= 2 && tensor.element_size() <= 2,
                                "the simulated NPU casts only 8-bit and 16-bit matrices, and only from ND to NZ");
    const at::Tensor plain = ToHost(tensor).contiguous();
    const int64_t width = 32 / plain.element_size();
    const at::Tensor padded = at::constant_pad_nd(plain, {0, -plain.size(-1) & (width - 1), 0, -plain.size(-2) & 15});
    const at::Tensor strips = padded.unflatten(-1, {-1, width}).transpose(-2, -3).unflatten(-2, {-1, 16});
    const at::Tensor stored = ToDevice(strips.contiguous());
    BlockOf(stored).fractals = strips.sizes().vec();
    return stored.as_strided(plain.sizes(), plain.strides());
}

}  // namespace at_npu::native
