#pragma once

#include <acl/acl.h>

namespace c10_npu
{
struct NPUStream
{
    aclrtStream stream(bool = true) const { return handle; }
    aclrtStream handle;
};

NPUStream getCurrentNPUStream();
}  // namespace c10_npu
