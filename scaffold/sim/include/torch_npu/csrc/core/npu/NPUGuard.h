// A rank has one device, so a guard has nothing to switch.
#pragma once

#include "torch_npu/device.h"

namespace c10_npu
{

struct NPUGuard
{
    template <class Device>
    explicit NPUGuard(const Device &)
    {
    }
};

using OptionalNPUGuard = NPUGuard;

}  // namespace c10_npu
