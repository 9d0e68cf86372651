#include "memory.h"

#include <sys/mman.h>

#include <map>

#include "world.h"

namespace coc::sim
{

namespace
{

/// Unmapped space around each allocation, so that a stray address is not mistaken for part of a neighbour.
constexpr uint64_t MARGIN = 256 * MIB;
/// No processor maps this address. The bits below it hold the rank that was asked for.
constexpr uint64_t NO_SUCH_RANK = uint64_t(0xdead) << 48;
constexpr uint64_t NOT_SYMMETRIC = uint64_t(0xdeaf) << 48;

struct Memories
{
    /// By the end of the margin behind them.
    std::map<uint64_t, Buffer> global;
    int allocations = 0;
    std::vector<Buffer> heaps;
    /// Offset and size. Allocation is collective, so this holds for every rank's heap.
    std::map<uint64_t, uint64_t> symmetric;
};

Memories &memories = *new Memories;

uint64_t ReservedFor(uint64_t size) { return Buffer::BlockBytes(size) + 2 * MARGIN; }

Buffer *HeapAt(uint64_t address)
{
    for (Buffer &heap : memories.heaps)
    {
        if (address - reinterpret_cast<uint64_t>(heap.data) < heap.size) return &heap;
    }
    return nullptr;
}

}  // namespace

uint64_t Buffer::BlockBytes(uint64_t size)
{
    return RoundUp(DefinedMap::StorageBytes(size) + AccessLog::StorageBytes(size), PAGE) + RoundUp(size, PAGE);
}

Buffer::Buffer(BufferId id, uint8_t *block, uint64_t size)
    : id(id),
      data(block + BlockBytes(size) - RoundUp(size, PAGE)),
      size(size),
      defined(block, size),
      log(block + DefinedMap::StorageBytes(size), size)
{
}

std::string NameOf(BufferId buffer)
{
    static const char *const ON_CHIP[] = {"", "L1", "L0A", "L0B", "L0C", "UB", "the bias table", "the Fixpipe buffer"};
    if (buffer.memory != Memory::GM) return ON_CHIP[static_cast<int>(buffer.memory)];
    return buffer.index < 0 ? Format("the symmetric heap of rank %d", ~buffer.index)
                            : Format("GM allocation %d", buffer.index);
}

Allocation FindAllocation(uint64_t address)
{
    if (Buffer *heap = HeapAt(address))
    {
        uint64_t base = reinterpret_cast<uint64_t>(heap->data);
        auto after = memories.symmetric.upper_bound(address - base);
        if (after == memories.symmetric.begin()) return {heap, base, 0};
        return {heap, base + std::prev(after)->first, std::prev(after)->second};
    }
    auto found = memories.global.upper_bound(address);
    if (found == memories.global.end() || found->first - address > ReservedFor(found->second.size)) return {};
    return {&found->second, reinterpret_cast<uint64_t>(found->second.data), found->second.size};
}

std::string DescribeStray(uint64_t address, uint64_t bytes)
{
    if (address >> 48 == NO_SUCH_RANK >> 48)
    {
        return Format("the symmetric heap of rank %d, but there are %d ranks", int16_t(address >> 32), world.ranks);
    }
    if (address >> 48 == NOT_SYMMETRIC >> 48) return "a peer's copy of an address that is not in the symmetric heap";
    Allocation near = FindAllocation(address);
    if (!near.buffer) return Format("address %#lx, which is in no allocation", address);
    int64_t offset = address - near.begin;
    return Format("bytes %ld to %ld of %s%s, which has %lu", offset, offset + bytes - 1,
                  near.buffer->IsSymmetric() ? "an allocation in " : "", NameOf(near.buffer->id).c_str(), near.size);
}

void *AllocateGlobal(uint64_t size)
{
    if (size > 64 * KIB * MIB) return nullptr;
    void *reserved = mmap(nullptr, ReservedFor(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) return nullptr;
    uint8_t *block = static_cast<uint8_t *>(reserved) + MARGIN;
    if (mprotect(block, Buffer::BlockBytes(size), PROT_READ | PROT_WRITE))
    {
        munmap(reserved, ReservedFor(size));
        return nullptr;
    }
    Buffer buffer({Memory::GM, ++memories.allocations}, block, size);
    madvise(block, buffer.data - block, MADV_NOHUGEPAGE);
    memories.global[reinterpret_cast<uint64_t>(reserved) + ReservedFor(size)] = buffer;
    return buffer.data;
}

bool FreeGlobal(void *data)
{
    auto found = memories.global.upper_bound(reinterpret_cast<uint64_t>(data));
    if (found == memories.global.end() || found->second.data != data) return false;
    uint64_t reserved = ReservedFor(found->second.size);
    munmap(reinterpret_cast<void *>(found->first - reserved), reserved);
    memories.global.erase(found);
    return true;
}

void *AllocateSymmetric(uint64_t size, uint64_t alignment)
{
    if (memories.heaps.empty() || size == 0) return nullptr;
    Buffer &heap = memories.heaps[world.rank];
    uint64_t offset = 0;
    for (auto [start, length] : memories.symmetric)
    {
        if (offset <= start && size <= start - offset) break;
        offset = RoundUp(start + length, alignment);
    }
    if (offset > heap.size || size > heap.size - offset) return nullptr;
    memories.symmetric[offset] = size;
    return heap.data + offset;
}

bool FreeSymmetric(void *data)
{
    if (memories.heaps.empty()) return false;
    Buffer &heap = memories.heaps[world.rank];
    auto found = memories.symmetric.find(heap.OffsetOf(data));
    if (found == memories.symmetric.end()) return false;
    HeapLock lock;
    if (memories.symmetric.size() == 1)
    {
        Discard(world.HeapBlock(world.rank), Buffer::BlockBytes(heap.size), true);
    }
    else
    {
        Discard(data, found->second, true);
        heap.defined.Set(found->first, found->first + found->second, false);
    }
    memories.symmetric.erase(found);
    return true;
}

void *OnRank(const void *data, int rank)
{
    Buffer *heap = HeapAt(reinterpret_cast<uint64_t>(data));
    if (!heap) return reinterpret_cast<void *>(NOT_SYMMETRIC);
    if (rank < 0 || rank >= world.ranks) return reinterpret_cast<void *>(NO_SUCH_RANK | uint64_t(rank & 0xffff) << 32);
    return memories.heaps[rank].data + heap->OffsetOf(data);
}

void AttachHeaps()
{
    memories.heaps.clear();
    memories.symmetric.clear();
    for (int rank = 0; world.heapBytes && rank < world.ranks; ++rank)
    {
        memories.heaps.emplace_back(BufferId{Memory::GM, ~rank}, world.HeapBlock(rank), world.heapBytes);
    }
    for (auto &[end, buffer] : memories.global) buffer.log.Clear();
}

}  // namespace coc::sim
