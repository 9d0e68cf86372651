// A rank has one stream.
#pragma once

#include "torch_npu/device.h"

namespace c10_npu
{

struct NPUStream
{
    aclrtStream stream(bool = true) const { return handle; }
    operator aclrtStream() const { return handle; }
    void synchronize() const { aclrtSynchronizeStream(handle); }

    aclrtStream handle;
};

inline NPUStream getCurrentNPUStream(c10::DeviceIndex = -1)
{
    static NPUStream current{};
    if (!current.handle) aclrtCreateStream(&current.handle);
    return current;
}

inline NPUStream getDefaultNPUStream(c10::DeviceIndex = -1) { return getCurrentNPUStream(); }

}  // namespace c10_npu
