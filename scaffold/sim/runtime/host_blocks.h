// The blocks of host memory whose sizes are known: those from aclrtMallocHost, and those from malloc or new.
#pragma once

#include <optional>

#include "support.h"

namespace coc::sim
{

struct HostBlock
{
    uint64_t begin, size;
    /// From aclrtMallocHost.
    bool pinned;
};

std::optional<HostBlock> FindHostBlock(uint64_t address);
void RememberHostBlock(const HostBlock &block);
void ForgetHostBlock(const void *data);

}  // namespace coc::sim
