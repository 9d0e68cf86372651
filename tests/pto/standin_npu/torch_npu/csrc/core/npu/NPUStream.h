#pragma once

#include "device.h"

namespace c10_npu
{
struct NPUStream
{
    aclrtStream stream(bool = true) const { return handle; }
    aclrtStream handle;
};

inline NPUStream getCurrentNPUStream() { return {standin::stream}; }
}  // namespace c10_npu
