#include "memory.h"

#include <sys/mman.h>

#include <map>

#include "findings.h"
#include "raw_access.h"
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

/// The block, and then the addresses that trap.
uint64_t ReservedFor(uint64_t size) { return Buffer::BlockBytes(size) + RoundUp(size, PAGE) + 3 * MARGIN; }

uint8_t *Reserve(uint64_t bytes)
{
    void *reserved = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return reserved == MAP_FAILED ? nullptr : static_cast<uint8_t *>(reserved);
}

Buffer *HeapAt(uint64_t address)
{
    for (Buffer &heap : memories.heaps)
    {
        if (address - heap.address < heap.size) return &heap;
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
      address(reinterpret_cast<uint64_t>(data)),
      size(size),
      defined(block, size),
      log(block + DefinedMap::StorageBytes(size), size)
{
}

std::string NameOf(BufferId buffer)
{
    static const char *const ON_CHIP[] = {
        "", "L1", "L0A", "L0B", "L0C", "UB", "the bias table", "the Fixpipe buffer", "L0A_MX", "L0B_MX"};
    if (buffer.memory != Memory::GM) return ON_CHIP[static_cast<int>(buffer.memory)];
    return buffer.index < 0 ? Format("the symmetric heap of rank %d", ~buffer.index)
                            : Format("GM allocation %d", buffer.index);
}

Allocation FindAllocation(uint64_t address)
{
    if (Buffer *heap = HeapAt(address))
    {
        uint64_t base = heap->address;
        auto after = memories.symmetric.upper_bound(address - base);
        if (after == memories.symmetric.begin()) return {heap, base, 0};
        return {heap, base + std::prev(after)->first, std::prev(after)->second};
    }
    auto found = memories.global.upper_bound(address);
    if (found == memories.global.end() || found->first - address > ReservedFor(found->second.size)) return {};
    return {&found->second, found->second.address, found->second.size};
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
    uint8_t *reserved = Reserve(ReservedFor(size));
    if (!reserved) return nullptr;
    uint8_t *block = reserved + MARGIN;
    if (mprotect(block, Buffer::BlockBytes(size), PROT_READ | PROT_WRITE))
    {
        munmap(reserved, ReservedFor(size));
        return nullptr;
    }
    Buffer buffer({Memory::GM, ++memories.allocations}, block, size);
    if (TrapsRawAccesses()) buffer.address += RoundUp(size, PAGE) + MARGIN;
    madvise(block, buffer.data - block, MADV_NOHUGEPAGE);
    ExpectDenseUse(buffer.data, size);
    memories.global[reinterpret_cast<uint64_t>(reserved) + ReservedFor(size)] = buffer;
    return reinterpret_cast<void *>(buffer.address);
}

bool FreeGlobal(void *data)
{
    auto found = memories.global.upper_bound(reinterpret_cast<uint64_t>(data));
    if (found == memories.global.end() || found->second.address != reinterpret_cast<uint64_t>(data)) return false;
    uint64_t reserved = ReservedFor(found->second.size);
    munmap(reinterpret_cast<void *>(found->first - reserved), reserved);
    memories.global.erase(found);
    return true;
}

void ForgetPrivateReads()
{
    for (auto &[end, buffer] : memories.global) buffer.log.ForgetReads();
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
    return reinterpret_cast<void *>(heap.address + offset);
}

bool FreeSymmetric(void *data)
{
    if (memories.heaps.empty()) return false;
    Buffer &heap = memories.heaps[world.rank];
    auto found = memories.symmetric.find(reinterpret_cast<uint64_t>(data) - heap.address);
    if (found == memories.symmetric.end()) return false;
    HeapLock lock;
    if (memories.symmetric.size() == 1)
    {
        Discard(world.HeapBlock(world.rank), Buffer::BlockBytes(heap.size), true);
    }
    else
    {
        Discard(heap.data + found->first, found->second, true);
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
    return reinterpret_cast<void *>(reinterpret_cast<uint64_t>(data) - heap->address + memories.heaps[rank].address);
}

void RequirePeersFor(const Buffer &buffer)
{
    if (settings.alone && buffer.IsSymmetric() && ~buffer.id.index != world.rank) Exit(EXIT_NEEDS_PEERS);
}

void AttachHeaps()
{
    for (Buffer &heap : memories.heaps)
    {
        if (TrapsRawAccesses()) munmap(reinterpret_cast<void *>(heap.address), heap.size + MARGIN);
    }
    memories.heaps.clear();
    memories.symmetric.clear();
    for (int rank = 0; world.heapBytes && rank < world.ranks; ++rank)
    {
        Buffer &heap = memories.heaps.emplace_back(BufferId{Memory::GM, ~rank}, world.HeapBlock(rank), world.heapBytes);
        if (TrapsRawAccesses()) heap.address = reinterpret_cast<uint64_t>(Reserve(heap.size + MARGIN));
        if (!heap.address) CannotRun(Format("cannot reserve addresses for a heap: %s", strerror(errno)));
    }
    for (auto &[end, buffer] : memories.global) buffer.log.Clear();
}

}  // namespace coc::sim
