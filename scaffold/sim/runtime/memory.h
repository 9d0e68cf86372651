// The device's memories: GM allocations, the ranks' symmetric heaps, and on-chip buffers.
#pragma once

#include "defined_map.h"

namespace coc::sim
{

/// Some memory and the sanitizer's knowledge of it, laid out in one zeroed block.
struct Buffer
{
    static uint64_t BlockBytes(uint64_t size);

    Buffer() = default;
    Buffer(BufferId id, uint8_t *block, uint64_t size);

    bool IsSymmetric() const { return id.memory == Memory::GM && id.index < 0; }
    uint64_t OffsetOf(const void *pointer) const { return static_cast<const uint8_t *>(pointer) - data; }

    BufferId id{};
    uint8_t *data = nullptr;
    /// In GM, where the program sees it. That is not `data` if raw accesses are to trap.
    uint64_t address = 0;
    uint64_t size = 0;
    DefinedMap defined;
    AccessLog log;
};

std::string NameOf(BufferId buffer);

/// The allocation at or near an address. Without one, `buffer` is null.
struct Allocation
{
    Buffer *buffer = nullptr;
    uint64_t begin = 0;
    uint64_t size = 0;

    bool Holds(uint64_t address, uint64_t bytes) const
    {
        return buffer && address >= begin && bytes <= size && address - begin <= size - bytes;
    }
};

Allocation FindAllocation(uint64_t address);
/// Says where a range lies that no allocation holds.
std::string DescribeStray(uint64_t address, uint64_t bytes);

/// Null if the memory cannot be had.
void *AllocateGlobal(uint64_t size);
bool FreeGlobal(void *data);
/// Once the host has waited for all its streams, nothing can race with the reads so far.
void ForgetPrivateReads();

void *AllocateSymmetric(uint64_t size, uint64_t alignment);
bool FreeSymmetric(void *data);
/// Never fails: kernels compute such pointers for ranks that do not exist, and only using one is a fault.
void *OnRank(const void *data, int rank);

/// For an access that may tell one rank what another is to do. A rank that runs alone cannot go on from there.
void RequirePeersFor(const Buffer &buffer);

/// Follows a change of the world: takes its heaps, and forgets the accesses made in the one before.
void AttachHeaps();

}  // namespace coc::sim
