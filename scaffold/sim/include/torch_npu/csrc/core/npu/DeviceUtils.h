// Whether a tensor is on the device.
#pragma once

#include "torch_npu/device.h"

namespace torch_npu::utils
{

inline bool is_npu(const at::Tensor &tensor) { return tensor.is_privateuseone(); }

inline c10::DeviceType get_npu_device_type() { return c10::DeviceType::PrivateUse1; }

}  // namespace torch_npu::utils
