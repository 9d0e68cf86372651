// AscendCL's calls that allocate, copy and fill memory.
#include <unistd.h>

#include "acl/acl.h"
#include "hazards.h"
#include "host_blocks.h"
#include "streams.h"
#include "world.h"

using namespace coc::sim;

namespace
{

/// A dry run takes anything larger for an operand, whose values it does not need.
bool IsSkipped(uint64_t bytes) { return settings.dry && bytes > MIB; }

/// A host call's access to device memory, checked like a core's.
class HostAccess
{
   public:
    HostAccess(const char *name, const void *data, uint64_t bytes, bool writes) : name_(name)
    {
        uint64_t address = reinterpret_cast<uint64_t>(data);
        const char *verb = writes ? "writes" : "reads";
        Allocation allocation = FindAllocation(address);
        if (!allocation.Holds(address, bytes))
        {
            Fail("out-of-bounds", "an access leaves its allocation",
                 {{Here(name), verb, DescribeStray(address, bytes)}});
        }
        buffer_ = allocation.buffer;
        begin_ = address - buffer_->address;
        end_ = begin_ + bytes;
        if (!settings.checks) return;
        std::optional<HeapLock> lock;
        if (IsShared()) lock.emplace();
        Access access = NextHostAccess(name, writes);
        RequireIdle(access, verb, *buffer_, begin_, end_);
        // What is over when its call returns can race only with another rank.
        if (!IsShared() && access.actor.agent.Pipe() == PIPE_S) return;
        ForEachRun(begin_, end_,
                   [&](const Shape &run)
                   {
                       access.shape = run;
                       CheckRaces(*buffer_, access, Host().ScalarClock());
                       Record(*buffer_, access, Host().ScalarClock());
                   });
        ExitIfFailed();
    }

    uint8_t *Data() const { return buffer_->data + begin_; }
    bool IsShared() const { return buffer_->IsSymmetric(); }

    void Define() const
    {
        if (settings.checks) buffer_->defined.Set(begin_, end_, true);
    }

    void DefineLike(const HostAccess &source) const
    {
        Define();
        source.ForEachHole(
            [&](uint64_t begin, uint64_t end)
            { buffer_->defined.Set(begin - source.begin_ + begin_, end - source.begin_ + begin_, false); });
    }

    void CheckDefined() const
    {
        ForEachHole(
            [&](uint64_t begin, uint64_t end)
            {
                Shape hole = Shape::Of(begin, std::min<uint64_t>(end - begin, UINT32_MAX), 1, 0);
                std::optional<Access> tainted;
                buffer_->log.Scan(true, hole,
                                  [&](const Access &write)
                                  {
                                      if (write.origin.known) tainted = write;
                                      return false;
                                  });
                tainted ? ReportTainted(*tainted) : ReportUnwritten(hole);
            });
    }

   private:
    template <class Visit>
    void ForEachHole(Visit visit) const
    {
        for (uint64_t at = begin_; settings.checks && (at = buffer_->defined.Find(at, end_, false)) < end_;)
        {
            uint64_t stop = buffer_->defined.Find(at, end_, true);
            visit(at, stop);
            at = stop;
        }
    }

    [[noreturn]] void ReportTainted(const Access &write) const
    {
        Fail("uninitialised", "data that nothing wrote reaches an output",
             {{write.origin.actor, "reads bytes that nothing wrote in", NameOf(write.origin.buffer)},
              {write.actor, "passes them on to", DescribeShape(*buffer_, write.shape)}});
    }

    void ReportUnwritten(const Shape &hole) const
    {
        if (std::exchange(reportedUnwritten_, true)) return;
        Report(Severity::WARNING, "uninitialised", "the host reads device memory that nothing wrote",
               {{Here(name_), "reads", DescribeShape(*buffer_, hole)}});
    }

    const char *name_;
    Buffer *buffer_;
    uint64_t begin_, end_;
    mutable bool reportedUnwritten_ = false;
};

uint64_t PinnedBytes(uint64_t size) { return RoundUp(size + 1, getpagesize()); }

/// Checks a call's use of host memory, as far as its block is known. Returns whether that is pinned.
bool UseHostMemory(const char *name, const void *data, uint64_t bytes, bool writes)
{
    uint64_t address = reinterpret_cast<uint64_t>(data);
    std::optional<HostBlock> block = FindHostBlock(address);
    if (!block) return false;
    const char *verb = writes ? "writes" : "reads";
    // Pinned memory comes in whole pages, and some of upstream's hosts copy a little more than they asked for.
    uint64_t size = block->pinned && !settings.checks ? PinnedBytes(block->size) : block->size;
    uint64_t offset = address - block->begin;
    if (bytes > size - offset)
    {
        std::string place = Format("bytes %lu to %lu of a block from %s, which has %lu", offset, offset + bytes - 1,
                                   block->pinned ? "aclrtMallocHost" : "malloc or new", block->size);
        Fail("out-of-bounds", "an access leaves its host buffer", {{Here(name), verb, place}});
    }
    if (!block->pinned) return false;
    Access access = NextHostAccess(name, writes);
    RequireIdleOnHost(access, verb, address, address + bytes);
    if (access.actor.agent.Pipe() != PIPE_S) HoldHostMemory(access, address, address + bytes);
    return true;
}

bool IsDeviceMemory(const void *data) { return FindAllocation(reinterpret_cast<uint64_t>(data)).buffer; }

/// Returns whether the copy can outlast its call, which it cannot if it uses host memory that is not pinned.
bool CopyMemory(const char *name, void *to, const void *from, size_t bytes, aclrtMemcpyKind kind)
{
    bool fromDevice = kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE || IsDeviceMemory(from);
    bool toDevice = kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE || IsDeviceMemory(to);
    HostMemoryOpened opened;
    std::optional<HostAccess> source, target;
    if (fromDevice) source.emplace(name, from, bytes, false);
    if (toDevice) target.emplace(name, to, bytes, true);
    bool outlasts = source || UseHostMemory(name, from, bytes, false);
    outlasts &= target || UseHostMemory(name, to, bytes, true);

    std::optional<HeapLock> lock;
    if ((source && source->IsShared()) || (target && target->IsShared())) lock.emplace();
    if (IsSkipped(bytes)) return outlasts;
    memmove(target ? target->Data() : to, source ? source->Data() : from, bytes);
    if (target) source ? target->DefineLike(*source) : target->Define();
    if (source && !target) source->CheckDefined();
    return outlasts;
}

aclError FillMemory(const char *name, void *data, size_t capacity, int32_t value, size_t bytes)
{
    if (bytes == 0) return ACL_SUCCESS;
    if (!data || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
    if (std::optional<HostBlock> block = FindHostBlock(reinterpret_cast<uint64_t>(data)); block && block->pinned)
    {
        HostMemoryOpened opened;
        UseHostMemory(name, data, bytes, true);
        memset(data, value, bytes);
        return ACL_SUCCESS;
    }
    HostAccess target(name, data, bytes, true);
    std::optional<HeapLock> lock;
    if (target.IsShared()) lock.emplace();
    if (value == 0 || IsSkipped(bytes))
    {
        Discard(target.Data(), bytes, target.IsShared());
    }
    else
    {
        memset(target.Data(), value, bytes);
    }
    target.Define();
    return ACL_SUCCESS;
}

}  // namespace

aclError aclrtMalloc(void **data, size_t size, aclrtMemMallocPolicy)
{
    if (!data || size == 0) return ACL_ERROR_INVALID_PARAM;
    *data = AllocateGlobal(size);
    return *data ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

aclError aclrtFree(void *data)
{
    Buffer *buffer = FindAllocation(reinterpret_cast<uint64_t>(data)).buffer;
    if (buffer && !buffer->IsSymmetric())
        RequireIdle(NextHostAccess("aclrtFree", true), "frees", *buffer, 0, buffer->size);
    return FreeGlobal(data) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtMallocHost(void **data, size_t size)
{
    if (!data || size == 0) return ACL_ERROR_INVALID_PARAM;
    if (size > INT64_MAX || posix_memalign(data, getpagesize(), PinnedBytes(size)) != 0) return ACL_ERROR_BAD_ALLOC;
    Discard(*data, PinnedBytes(size), false);
    ExpectDenseUse(*data, size);
    RememberHostBlock({reinterpret_cast<uint64_t>(*data), size, true});
    return ACL_SUCCESS;
}

aclError aclrtFreeHost(void *data)
{
    if (std::optional<HostBlock> block = FindHostBlock(reinterpret_cast<uint64_t>(data)))
    {
        RequireIdleOnHost(NextHostAccess("aclrtFreeHost", true), "frees", block->begin, block->begin + block->size);
    }
    ForgetHostBlock(data);
    free(data);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void *to, size_t capacity, const void *from, size_t bytes, aclrtMemcpyKind kind)
{
    if (bytes == 0) return ACL_SUCCESS;
    if (!to || !from || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
    CopyMemory("aclrtMemcpy", to, from, bytes, kind);
    return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void *to, size_t capacity, const void *from, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream)
{
    if (bytes == 0) return ACL_SUCCESS;
    if (!to || !from || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
    bool outlasts;
    {
        OnStream on(stream);
        outlasts = CopyMemory("aclrtMemcpyAsync", to, from, bytes, kind);
    }
    return outlasts ? ACL_SUCCESS : aclrtSynchronizeStream(stream);
}

aclError aclrtMemset(void *data, size_t capacity, int32_t value, size_t bytes)
{
    return FillMemory("aclrtMemset", data, capacity, value, bytes);
}

aclError aclrtMemsetAsync(void *data, size_t capacity, int32_t value, size_t bytes, aclrtStream stream)
{
    OnStream on(stream);
    return FillMemory("aclrtMemsetAsync", data, capacity, value, bytes);
}
