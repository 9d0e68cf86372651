// The host's view of the device: AscendCL and the platform queries.
#include "acl/acl.h"

#include <optional>
#include <utility>

#include "findings.h"
#include "hazards.h"
#include "shmem.h"
#include "tiling/platform/platform_ascendc.h"
#include "world.h"

using namespace coc::sim;

namespace
{

int32_t chosenDevice = 0;

/// A host call's access to device memory, checked like a core's.
class HostAccess
{
   public:
    HostAccess(const char *name, const void *data, uint64_t bytes, bool writes) : name_(name)
    {
        uint64_t address = reinterpret_cast<uint64_t>(data);
        Allocation allocation = FindAllocation(address);
        if (!allocation.Holds(address, bytes))
        {
            Fail("out-of-bounds", "an access leaves its allocation",
                 {{Here(name), writes ? "writes" : "reads", DescribeStray(address, bytes)}});
        }
        buffer_ = allocation.buffer;
        begin_ = buffer_->OffsetOf(data);
        end_ = begin_ + bytes;
        // This rank's kernels have ended, so only another rank's can race with the host.
        if (!buffer_->IsSymmetric() || !settings.checks) return;
        HeapLock lock;
        Pipe &pipe = Host().pipes[PIPE_S];
        Access access{Shape::Of(begin_, bytes, 1, 0), Here(name), ++pipe.issued};
        access.writes = writes;
        pipe.clock.Finish(PIPE_S, pipe.issued);
        CheckRaces(*buffer_, access, pipe.clock);
        buffer_->log.Add(access, pipe.clock);
        ExitIfFailed();
    }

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

}  // namespace

aclError aclInit(const char *) { return ACL_SUCCESS; }

aclError aclFinalize() { return ACL_SUCCESS; }

const char *aclGetRecentErrMsg() { return "the simulator reports its errors on stderr"; }

const char *aclrtGetSocName()
{
    return CurrentArch() == Arch::ATLAS_A2 ? "Ascend910B (simulated)" : "Ascend950 (simulated)";
}

aclError aclrtSetDevice(int32_t device)
{
    if (device < 0) return ACL_ERROR_INVALID_PARAM;
    chosenDevice = device;
    return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t *device)
{
    *device = chosenDevice;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }

aclError aclrtGetDeviceCount(uint32_t *count)
{
    *count = MAX_RANKS;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }

aclError aclrtCreateStream(aclrtStream *stream)
{
    *stream = &chosenDevice;
    return ACL_SUCCESS;
}

aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }

aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }

aclError aclrtMalloc(void **data, size_t size, aclrtMemMallocPolicy)
{
    if (!data || size == 0) return ACL_ERROR_INVALID_PARAM;
    *data = AllocateGlobal(size);
    return *data ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

aclError aclrtFree(void *data) { return FreeGlobal(data) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }

aclError aclrtMallocHost(void **data, size_t size)
{
    if (!data || size == 0) return ACL_ERROR_INVALID_PARAM;
    // Pinned memory comes in whole pages, and some of upstream's hosts copy a little more than they asked for.
    constexpr size_t PINNED_PAGE = 4096;
    *data = calloc(size / PINNED_PAGE + 1, PINNED_PAGE);
    return *data ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

aclError aclrtFreeHost(void *data)
{
    free(data);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void *to, size_t capacity, const void *from, size_t bytes, aclrtMemcpyKind kind)
{
    if (bytes == 0) return ACL_SUCCESS;
    if (!to || !from || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
    std::optional<HostAccess> source, target;
    if (kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE)
    {
        source.emplace("aclrtMemcpy", from, bytes, false);
    }
    if (kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE)
    {
        target.emplace("aclrtMemcpy", to, bytes, true);
    }
    std::optional<HeapLock> lock;
    if ((source && source->IsShared()) || (target && target->IsShared())) lock.emplace();
    memmove(to, from, bytes);
    if (target) source ? target->DefineLike(*source) : target->Define();
    if (source && !target) source->CheckDefined();
    return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void *to, size_t capacity, const void *from, size_t bytes, aclrtMemcpyKind kind, aclrtStream)
{
    return aclrtMemcpy(to, capacity, from, bytes, kind);
}

aclError aclrtMemset(void *data, size_t capacity, int32_t value, size_t bytes)
{
    if (bytes == 0) return ACL_SUCCESS;
    if (!data || bytes > capacity) return ACL_ERROR_INVALID_PARAM;
    HostAccess target("aclrtMemset", data, bytes, true);
    std::optional<HeapLock> lock;
    if (target.IsShared()) lock.emplace();
    if (value == 0)
    {
        Discard(data, bytes, target.IsShared());
    }
    else
    {
        memset(data, value, bytes);
    }
    target.Define();
    return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void *data, size_t capacity, int32_t value, size_t bytes, aclrtStream)
{
    return aclrtMemset(data, capacity, value, bytes);
}

int32_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length)
{
    *address = shmemx_get_ffts_config();
    *length = sizeof chosenDevice;
    return ACL_SUCCESS;
}

namespace platform_ascendc
{

uint32_t PlatformAscendC::GetCoreNumAic() const { return CubeCoreCount(); }

void PlatformAscendC::GetCoreMemSize(const CoreMemType &memory, uint64_t &bytes) const
{
    constexpr Memory MEMORIES[] = {Memory::L0A, Memory::L0B, Memory::L0C, Memory::L1,
                                   Memory::GM,  Memory::UB,  Memory::GM};
    bytes = Capacity(MEMORIES[static_cast<int>(memory)]);
    if (bytes == 0) Gap("the size of L2 or HBM");
}

PlatformAscendC *PlatformAscendCManager::GetInstance(const char *)
{
    static PlatformAscendC platform;
    return &platform;
}

}  // namespace platform_ascendc
