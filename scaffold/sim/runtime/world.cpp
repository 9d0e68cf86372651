#include "world.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "findings.h"
#include "memory.h"

namespace coc::sim
{

namespace
{

constexpr uint64_t SHARED_BYTES = RoundUp(sizeof(Shared), PAGE);
constexpr long WATCH_INTERVAL_MS = 100;
constexpr int ASLEEP_AFTER_MS = 2000;

/// Held while the watcher looks at the world, and while the world is replaced.
pthread_mutex_t worldMutex = PTHREAD_MUTEX_INITIALIZER;

/// The CPU time of the thread that joined the world.
clockid_t hostCpuClock = CLOCK_PROCESS_CPUTIME_ID;

void Ring(RankState &state)
{
    ++state.doorbell;
    syscall(SYS_futex, &state.doorbell, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

struct flock LifelineOf(int rank)
{
    struct flock range = {};
    range.l_type = F_WRLCK;
    range.l_start = rank;
    range.l_len = 1;
    return range;
}

/// A process that has ended but has not been waited for still takes signals, so ask for its state.
bool HasEnded(int process)
{
    if (kill(process, 0) != 0) return errno == ESRCH;
    char status[512] = {};
    int file = open(Format("/proc/%d/stat", process).c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const char *nameEnd = read(file, status, sizeof status - 1) > 0 ? strrchr(status, ')') : nullptr;
    close(file);
    return nameEnd && nameEnd[2] == 'Z';
}

}  // namespace

__attribute__((init_priority(102))) World world;

World::World()
{
    Replace(-1, 0, 1, 0);
    atexit([] { world.Depart(); });
    if (settings.owner) StartWatching();
}

void HoldLifeline(int file, int rank)
{
    struct flock lifeline = LifelineOf(rank);
    if (fcntl(file, F_SETLK, &lifeline) != 0) CannotRun(Format("cannot lock shared memory: %s", strerror(errno)));
}

void World::Replace(int file, int newRank, int newRanks, uint64_t newHeapBytes)
{
    uint64_t bytes = SHARED_BYTES + (file < 0 ? 0 : newRanks * Buffer::BlockBytes(newHeapBytes));
    void *memory = file < 0 ? MapZeroed(bytes) : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) CannotRun(Format("cannot map %lu bytes of shared memory: %s", bytes, strerror(errno)));
    // A core dump would fill in every page of every heap.
    madvise(memory, bytes, MADV_DONTDUMP);

    pthread_mutex_lock(&worldMutex);
    if (shared) munmap(shared, mappedBytes_);
    if (file_ >= 0) close(file_);
    shared = static_cast<Shared *>(memory);
    mappedBytes_ = bytes;
    file_ = file;
    rank = newRank;
    ranks = newRanks;
    heapBytes = newHeapBytes;
    for (int other = 0; settings.alone && other < ranks; ++other) shared->ranks[other].departed = other != rank;
    pthread_mutex_unlock(&worldMutex);
}

void World::Join(const std::string &address, int newRank, int newRanks, uint64_t newHeapBytes, int timeoutSeconds)
{
    int file = -1;
    if (newRank == 0 || settings.alone)
    {
        // Having no name, it goes when the last rank does, however that ends.
        file = syscall(SYS_memfd_create, "coc-sim", 1 /* MFD_CLOEXEC, which old C libraries lack */);
        if (file < 0 || ftruncate(file, SHARED_BYTES + newRanks * Buffer::BlockBytes(newHeapBytes)) != 0)
        {
            CannotRun(Format("cannot create shared memory: %s", strerror(errno)));
        }
        HoldLifeline(file, 0);
    }
    if (newRanks > 1 && !settings.alone)
    {
        std::string terms = Format("%d ranks, a heap of %lu bytes, checks %d", newRanks, newHeapBytes, settings.checks);
        file = Meet(address, newRank, newRanks, terms, file, timeoutSeconds);
    }
    pthread_getcpuclockid(pthread_self(), &hostCpuClock);
    Replace(file, newRank, newRanks, newHeapBytes);
    StartWatching();
}

void World::Leave()
{
    Depart();
    Replace(-1, 0, 1, 0);
}

uint8_t *World::HeapBlock(int index) const
{
    return reinterpret_cast<uint8_t *>(shared) + SHARED_BYTES + index * Buffer::BlockBytes(heapBytes);
}

void World::Depart()
{
    if (!shared) return;
    shared->ranks[rank].departed = true;
    for (int other = 0; other < ranks; ++other) Ring(shared->ranks[other]);
}

void World::Abort()
{
    if (shared) shared->aborted = true;
}

void World::AwaitTurn()
{
    RankState &own = shared->ranks[rank];
    for (;;)
    {
        uint32_t rung = own.doorbell;
        if (shared->aborted) Exit(EXIT_PEER);
        // The turn falls to the first rank still present. It is read twice, in case its holder passed it and left.
        int turn = shared->turn;
        int holder = turn;
        while (shared->ranks[holder].departed) holder = (holder + 1) % ranks;
        if (holder == rank && shared->turn.compare_exchange_strong(turn, rank)) return;
        if (holder != rank) syscall(SYS_futex, &own.doorbell, FUTEX_WAIT, rung, nullptr, nullptr, 0);
    }
}

void World::PassTurn()
{
    int next = (rank + 1) % ranks;
    shared->turn = next;
    while (shared->ranks[next].departed) next = (next + 1) % ranks;
    if (next != rank) Ring(shared->ranks[next]);
}

void World::ExitIfOrphaned() const
{
    if (settings.owner && HasEnded(settings.owner)) _exit(EXIT_PEER);
    for (int other = 0; other < ranks; ++other)
    {
        struct flock lifeline = LifelineOf(other);
        if (other == rank || fcntl(file_, F_GETLK, &lifeline) != 0 || lifeline.l_type != F_UNLCK) continue;
        if (shared->ranks[other].departed && !shared->aborted) continue;
        dprintf(STDERR_FILENO, "simulator: rank %d stops, because rank %d has ended abnormally\n", rank, other);
        shared->ranks[rank].departed = true;
        _exit(EXIT_PEER);
    }
}

/// A host that waits for its next request would keep the peer from ever getting the turn, and from reporting.
void World::ExitIfAsleep(int &idleChecks)
{
    static timespec before;
    timespec now{};
    clock_gettime(hostCpuClock, &now);
    bool idle = shared->ranks[rank].leavesPeerWaiting && now.tv_sec == before.tv_sec && now.tv_nsec == before.tv_nsec;
    before = now;
    idleChecks = idle ? idleChecks + 1 : 0;
    if (idleChecks * WATCH_INTERVAL_MS < ASLEEP_AFTER_MS) return;
    shared->deadlocked = true;
    Depart();
    _exit(EXIT_PEER);
}

void World::Watch()
{
    for (int idleChecks = 0;;)
    {
        usleep(WATCH_INTERVAL_MS * 1000);
        pthread_mutex_lock(&worldMutex);
        ExitIfOrphaned();
        ExitIfAsleep(idleChecks);
        pthread_mutex_unlock(&worldMutex);
    }
}

/// A thread does it, because the rank itself may be anywhere, even in an endless loop.
void World::StartWatching()
{
    static bool started = false;
    if (started) return;
    auto watch = [](void *self) -> void *
    {
        static_cast<World *>(self)->Watch();
        return nullptr;
    };
    pthread_t thread;
    started = pthread_create(&thread, nullptr, watch, this) == 0;
    if (!started) CannotRun("cannot start a thread");
}

HeapLock::HeapLock()
{
    Shared &shared = *world.shared;
    for (int holder = 0; !shared.heapHolder.compare_exchange_strong(holder, world.rank + 1);)
    {
        if (shared.aborted) Exit(EXIT_PEER);
        // A rank that exits does not let go, so the next attempt takes the lock from it.
        if (holder && shared.ranks[holder - 1].departed) continue;
        holder = 0;
        usleep(50);
    }
}

HeapLock::~HeapLock() { world.shared->heapHolder = 0; }

}  // namespace coc::sim
