#pragma once

#include <ATen/core/Tensor.h>

constexpr int64_t ACL_FORMAT_ND = 2;
constexpr int64_t ACL_FORMAT_FRACTAL_NZ = 29;

namespace at_npu::native
{
inline int64_t get_npu_format(const at::Tensor&) { return ACL_FORMAT_ND; }
inline at::Tensor npu_format_cast(const at::Tensor& tensor, int64_t) { return tensor; }
}  // namespace at_npu::native
