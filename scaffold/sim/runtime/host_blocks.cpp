// The library stands in for malloc and its kin where the program links it directly. Where it comes in later, as under
// Python, nothing calls these, and only pinned blocks are known.
#include "host_blocks.h"

#include <pthread.h>

#include <map>
#include <mutex>

#include "cores.h"

extern "C"
{
    void *__libc_malloc(size_t size);
    void *__libc_calloc(size_t count, size_t size);
    void *__libc_realloc(void *data, size_t size);
    void __libc_free(void *data);
}

namespace coc::sim
{

namespace
{

#ifdef __GLIBC__
template <class T>
struct UntrackedAllocator
{
    using value_type = T;

    UntrackedAllocator() = default;
    template <class U>
    UntrackedAllocator(const UntrackedAllocator<U> &)
    {
    }
    T *allocate(size_t count) { return static_cast<T *>(__libc_malloc(count * sizeof(T))); }
    void deallocate(T *data, size_t) { __libc_free(data); }
};
#else
template <class T>
using UntrackedAllocator = std::allocator<T>;
#endif

using BlockMap = std::map<uint64_t, HostBlock, std::less<>, UntrackedAllocator<std::pair<const uint64_t, HostBlock>>>;

std::mutex blocksMutex;

/// malloc is called before constructors run, and after destructors.
BlockMap &HostBlocks()
{
    static BlockMap *blocks = nullptr;
    if (!blocks) blocks = new (UntrackedAllocator<BlockMap>().allocate(1)) BlockMap;
    return *blocks;
}

__attribute__((constructor)) void KeepBlocksAcrossFork()
{
    auto unlock = [] { blocksMutex.unlock(); };
    pthread_atfork([] { blocksMutex.lock(); }, unlock, unlock);
}

void *Tracked(void *data, size_t size)
{
    if (data && !running) RememberHostBlock({reinterpret_cast<uint64_t>(data), size, false});
    return data;
}

}  // namespace

std::optional<HostBlock> FindHostBlock(uint64_t address)
{
    std::lock_guard lock(blocksMutex);
    auto after = HostBlocks().upper_bound(address);
    if (after == HostBlocks().begin()) return std::nullopt;
    const HostBlock &block = std::prev(after)->second;
    return address - block.begin < block.size ? std::optional(block) : std::nullopt;
}

void RememberHostBlock(const HostBlock &block)
{
    std::lock_guard lock(blocksMutex);
    HostBlocks()[block.begin] = block;
}

void ForgetHostBlock(const void *data)
{
    if (!data) return;
    std::lock_guard lock(blocksMutex);
    HostBlocks().erase(reinterpret_cast<uint64_t>(data));
}

}  // namespace coc::sim

#ifdef __GLIBC__
#define COC_SIM_REPLACES extern "C" __attribute__((visibility("default"), noinline))

COC_SIM_REPLACES void *malloc(size_t size) noexcept { return coc::sim::Tracked(__libc_malloc(size), size); }

COC_SIM_REPLACES void *calloc(size_t count, size_t size) noexcept
{
    return coc::sim::Tracked(__libc_calloc(count, size), count * size);
}

COC_SIM_REPLACES void *realloc(void *data, size_t size) noexcept
{
    coc::sim::ForgetHostBlock(data);
    return coc::sim::Tracked(__libc_realloc(data, size), size);
}

COC_SIM_REPLACES void free(void *data) noexcept
{
    coc::sim::ForgetHostBlock(data);
    __libc_free(data);
}
#endif
