#include "streams.h"

#include <sys/mman.h>
#include <unistd.h>

#include "acl/acl.h"
#include "hazards.h"
#include "host_blocks.h"

namespace coc::sim
{

namespace
{

struct Stream
{
    /// When all its work so far has finished.
    Clock done;
    bool busy = false;
    /// Which of the host's spare pipes numbers its copies. Streams that share one can hide a fault, not invent one.
    pipe_t pipe = PIPE_S;
};

struct HeldMemory
{
    Access copy;
    uint64_t begin, end;
    /// The pages in which it leaves no other byte of its block.
    uint64_t firstPage, endOfPages;
};

struct Streams
{
    std::map<aclrtStream, Stream> all;
    std::map<aclrtEvent, Clock> events;
    std::vector<HeldMemory> held;
    pipe_t currentPipe = PIPE_S;
    uint64_t handles = 0;
};

Streams &streams = *new Streams;

bool IsOver(const Access &access) { return Host().ScalarClock().Knows(access.actor.agent, access.epoch); }

void ProtectHeld(bool protects)
{
    // Where a read and a write hold the same page, the write's protection is the one to stay.
    for (bool writes : {false, true})
    {
        for (const HeldMemory &held : streams.held)
        {
            if (held.copy.writes != writes || held.firstPage >= held.endOfPages) continue;
            int protection = !protects ? PROT_READ | PROT_WRITE : writes ? PROT_NONE : PROT_READ;
            mprotect(reinterpret_cast<void *>(held.firstPage), held.endOfPages - held.firstPage, protection);
        }
    }
}

const HeldMemory *HolderOf(uint64_t address)
{
    for (const HeldMemory &held : streams.held)
    {
        if (address >= held.firstPage && address < held.endOfPages) return &held;
    }
    return nullptr;
}

void AwaitOnHost(const Clock &clock)
{
    Host().ScalarClock().Join(clock);
    HostMemoryOpened opened;
    auto over = [](const HeldMemory &held) { return IsOver(held.copy); };
    streams.held.erase(std::remove_if(streams.held.begin(), streams.held.end(), over), streams.held.end());
}

[[noreturn]] void FailUnsynchronised(const Side &host, const Side &earlier)
{
    Fail("unsynchronised",
         "memory is used before a stream has finished with it: call aclrtSynchronizeStream first, or wait for an event",
         {host, earlier});
}

Side SideOf(const HeldMemory &held)
{
    return {held.copy.actor, held.copy.writes ? "may still be writing" : "may still be reading",
            Format("%lu bytes of host memory", held.end - held.begin)};
}

}  // namespace

bool AnyStreamBusy()
{
    return std::any_of(streams.all.begin(), streams.all.end(), [](auto &entry) { return entry.second.busy; });
}

OnStream::OnStream(void *handle) : stream_(handle), host_(Host().ScalarClock())
{
    constexpr pipe_t SPARE_PIPES[] = {PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX};
    if (running) Fault("a kernel puts work on a stream, which only the host can");
    Stream &stream = streams.all[handle];
    if (stream.busy) Host().ScalarClock().Join(stream.done);
    if (stream.pipe == PIPE_S) stream.pipe = SPARE_PIPES[streams.all.size() % std::size(SPARE_PIPES)];
    streams.currentPipe = stream.pipe;
}

OnStream::~OnStream()
{
    Stream &stream = streams.all[stream_];
    stream.done = std::exchange(Host().ScalarClock(), host_);
    stream.busy = true;
    streams.currentPipe = PIPE_S;
}

Access NextHostAccess(const char *name, bool writes)
{
    int pipe = PipeIndex(streams.currentPipe);
    Access access{{}, Here(name, streams.currentPipe), ++Host().pipes[pipe].issued, writes};
    Host().ScalarClock().Finish(pipe, access.epoch);
    return access;
}

void RequireIdle(const Access &access, const char *verb, Buffer &buffer, uint64_t begin, uint64_t end)
{
    if (!settings.checks || !AnyStreamBusy()) return;
    auto check = [&](const Access &old)
    {
        if (old.actor.agent.Rank() != access.actor.agent.Rank() || IsOver(old)) return false;
        FailUnsynchronised(
            {access.actor, verb, Format("bytes %lu to %lu of %s", begin, end - 1, NameOf(buffer.id).c_str())},
            {old.actor, old.writes ? "may still be writing" : "may still be reading",
             DescribeShape(buffer, old.shape)});
    };
    ForEachRun(begin, end,
               [&](const Shape &run)
               {
                   buffer.log.Scan(true, run, check);
                   if (access.writes) buffer.log.Scan(false, run, check);
               });
}

void RequireIdleOnHost(const Access &access, const char *verb, uint64_t begin, uint64_t end)
{
    for (const HeldMemory &held : streams.held)
    {
        if (held.begin >= end || held.end <= begin || !(access.writes || held.copy.writes) || IsOver(held.copy))
            continue;
        FailUnsynchronised({access.actor, verb, "host memory"}, SideOf(held));
    }
}

void HoldHostMemory(const Access &access, uint64_t begin, uint64_t end)
{
    if (!settings.checks) return;
    uint64_t page = getpagesize();
    HostBlock block = *FindHostBlock(begin);
    uint64_t endOfPages = end >= block.begin + block.size ? RoundUp(end, page) : end / page * page;
    streams.held.push_back({access, begin, end, RoundUp(begin, page), endOfPages});
}

HostMemoryOpened::HostMemoryOpened() { ProtectHeld(false); }

HostMemoryOpened::~HostMemoryOpened() { ProtectHeld(true); }

bool IsHeld(uint64_t address) { return HolderOf(address); }

void ReportHeld(const Actor &actor, uint64_t address)
{
    FailUnsynchronised({actor, "touches", "host memory"}, SideOf(*HolderOf(address)));
}

void ResetStreams()
{
    ProtectHeld(false);
    streams.all.clear();
    streams.events.clear();
    streams.held.clear();
}

}  // namespace coc::sim

using namespace coc::sim;

aclError aclrtCreateStream(aclrtStream *stream)
{
    *stream = reinterpret_cast<aclrtStream>(++streams.handles);
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStream(aclrtStream handle)
{
    Stream &stream = streams.all[handle];
    if (!std::exchange(stream.busy, false)) return ACL_SUCCESS;
    AwaitOnHost(stream.done);
    if (!AnyStreamBusy()) ForgetPrivateReads();
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }

aclError aclrtDestroyStream(aclrtStream stream) { return aclrtSynchronizeStream(stream); }

aclError aclrtSynchronizeDevice()
{
    for (auto &[handle, stream] : streams.all) aclrtSynchronizeStream(handle);
    return ACL_SUCCESS;
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    *event = reinterpret_cast<aclrtEvent>(++streams.handles);
    return ACL_SUCCESS;
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    streams.events.erase(event);
    return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream) { return aclrtDestroyEvent(event); }

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    OnStream on(stream);
    streams.events[event] = Host().ScalarClock();
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    if (streams.events.count(event)) AwaitOnHost(streams.events[event]);
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    OnStream on(stream);
    if (streams.events.count(event)) Host().ScalarClock().Join(streams.events[event]);
    return ACL_SUCCESS;
}
