// A rank has one device.
#pragma once

#include "torch_npu/device.h"

namespace c10_npu
{

inline c10::DeviceIndex current_device() { return 0; }

inline void device_synchronize() { aclrtSynchronizeDevice(); }

}  // namespace c10_npu
