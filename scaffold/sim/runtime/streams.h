// Streams and events. Their work is done at once, but the host learns that it has finished only by synchronising.
#pragma once

#include "cores.h"

namespace coc::sim
{

/// While one exists, what the host does is the stream's work: it follows the stream's earlier work, and the host's
/// later calls do not follow it.
class OnStream
{
   public:
    explicit OnStream(void *stream);
    ~OnStream();

   private:
    void *stream_;
    Clock host_;
};

/// Whether any stream has earlier work that the host has not waited for.
bool AnyStreamBusy();

/// A new access by the host, or by the stream that it is on. It is over for whoever makes the next.
Access NextHostAccess(const char *name, bool writes);

/// Fails if this rank has work on a stream that may still be using these bytes.
void RequireIdle(const Access &access, const char *verb, Buffer &buffer, uint64_t begin, uint64_t end);
void RequireIdleOnHost(const Access &access, const char *verb, uint64_t begin, uint64_t end);

/// A stream's copy uses pinned memory. Until the host has waited for it, touching the pages that it covers traps.
void HoldHostMemory(const Access &access, uint64_t begin, uint64_t end);
/// Lifts that while the simulator itself copies.
struct HostMemoryOpened
{
    HostMemoryOpened();
    ~HostMemoryOpened();
};
bool IsHeld(uint64_t address);
[[noreturn]] void ReportHeld(const Actor &actor, uint64_t address);

/// Follows a change of the world.
void ResetStreams();

}  // namespace coc::sim
