// Runs a kernel on the cores of this rank. A launch returns when the kernel has ended, but the host may not count on
// it.
#include "coc_sim/launch.h"

#include <dlfcn.h>

#include <map>

#include "cores.h"
#include "findings.h"
#include "reach.h"
#include "statistics.h"
#include "streams.h"
#include "world.h"

namespace coc::sim
{

namespace
{

struct Kernel
{
    std::string name;
    Arch arch;
    KernelEntry vectorEntry;
};

struct Device
{
    /// By the cube cores' entry.
    std::map<KernelEntry, Kernel> kernels;
    /// By module and then by name.
    std::map<std::string, std::map<std::string, KernelEntry>> vectorEntries;
    std::string loadingModule;
    Arch arch = Arch::ATLAS_A2;
    int launches = 0;
    KernelMetaType type = KERNEL_TYPE_MIX_AIC_1_2;
    bool typeChanged = false;
    int64_t unplacedBlocks = 0;
    std::array<std::unique_ptr<Core>, SLOTS> slots;
    std::array<PeerQueue, MAX_RANKS> queues{};
    std::vector<Core *> cubes, vectors;
};

Device &device = *new Device;

Core &CoreIn(int slot)
{
    std::unique_ptr<Core> &core = device.slots[slot];
    if (!core)
    {
        core = std::make_unique<Core>(slot);
        for (Pipe &pipe : core->pipes) pipe.clock = Clock(world.rank, slot);
    }
    return *core;
}

/// The vector cores' code for `x` is in the shared object `x.aiv`.
KernelEntry LoadVectorEntry(KernelEntry cubeEntry, const std::string &name)
{
    std::string module = ModulePathOf(reinterpret_cast<void *>(cubeEntry)) + ".aiv";
    if (!device.vectorEntries.count(module))
    {
        device.loadingModule = module;
        if (!dlopen(module.c_str(), RTLD_LAZY | RTLD_LOCAL)) CannotRun(Format("cannot load %s", dlerror()));
        PublishModules();
    }
    KernelEntry entry = device.vectorEntries[module][name];
    if (!entry) Gap("a launch that the vector cores' compilation does not have, or has twice under one name");
    return entry;
}

void Prepare(Core &core, const Place &place, KernelEntry entry, const void *call)
{
    core.place = place;
    core.partners.clear();
    core.pipeFlags.clear();
    for (CoreFlag &flag : core.coreFlags)
    {
        flag.sets = 0;
        flag.waits.clear();
    }
    core.cache = {};
    core.loop = {};
    core.atomicMode = {};
    core.unitFlagRaised = false;
    core.storage.clear();
    core.recording = {};
    core.ScalarClock().Join(Host().ScalarClock());
    for (Buffer &buffer : core.onChip)
    {
        if (!buffer.data) continue;
        // Another kernel may have run here since.
        buffer.defined.Set(0, buffer.size, false);
        buffer.log.Clear();
    }
    core.body = [entry, call]
    {
        if (!device.typeChanged) entry(call);
    };
}

std::vector<Core *> PrepareCores(KernelEntry cubeEntry, KernelEntry vectorEntry, const void *call, int64_t blocks)
{
    bool hasCubes = device.type != KERNEL_TYPE_AIV_ONLY && device.type != KERNEL_TYPE_MIX_AIV_1_0;
    bool hasVectors = device.type != KERNEL_TYPE_AIC_ONLY && device.type != KERNEL_TYPE_MIX_AIC_1_0;
    int ratio = !hasVectors ? 0 : device.type == KERNEL_TYPE_MIX_AIC_1_2 ? 2 : 1;
    // The kernel may yet declare that it is for vector cores alone, of which there are twice as many.
    device.unplacedBlocks = blocks > CubeCoreCount() * (hasCubes ? 1 : 2) ? std::exchange(blocks, 1) : 0;
    device.cubes.clear();
    device.vectors.clear();
    for (int block = 0; block < blocks; ++block)
    {
        if (hasCubes) Prepare(*device.cubes.emplace_back(&CoreIn(block)), {block, blocks, 0, 1}, cubeEntry, call);
        for (int sub = 0; sub < ratio; ++sub)
        {
            int index = block * ratio + sub;
            Core &vector = *device.vectors.emplace_back(&CoreIn(MAX_CUBE_CORES + index));
            Prepare(vector, {index, blocks, sub, ratio}, vectorEntry, call);
            if (!hasCubes) continue;
            vector.partners = {device.cubes.back()};
            device.cubes.back()->partners.push_back(&vector);
        }
    }
    std::vector<Core *> cores = device.cubes;
    cores.insert(cores.end(), device.vectors.begin(), device.vectors.end());
    return cores;
}

void CheckLeftovers(const std::vector<Core *> &cores)
{
    if (settings.checks) std::for_each(cores.begin(), cores.end(), [](Core *core) { ReportLeftovers(*core); });
    ReportWrappedOffsets();
}

}  // namespace

Core &Host() { return CoreIn(HOST_SLOT); }

PeerQueue &QueueFor(int peer)
{
    Core &holder = CoreIn(HOST_SLOT + 1 + peer / PIPES);
    PeerQueue &queue = device.queues[peer];
    queue.agent = Agent::Of(world.rank, holder.slot, peer % PIPES);
    queue.lane = &holder.pipes[peer % PIPES];
    return queue;
}

const std::vector<Core *> &CoresLike(const Core &core) { return core.IsCube() ? device.cubes : device.vectors; }

void ResetCores()
{
    for (auto &core : device.slots)
    {
        if (core) core->pipes.fill({Clock(world.rank, core->slot), 0});
    }
    device.queues = {};
    ForgetCoreFlags();
}

void ForgetCoreFlags()
{
    for (auto &core : device.slots)
    {
        if (core) core->coreFlags = {};
    }
}

Arch CurrentArch() { return device.arch; }

int CubeCoreCount()
{
    if (settings.cores < 0 || settings.cores > MAX_CUBE_CORES) Gap("a device with %d cube cores", settings.cores);
    auto needs950 = [](const auto &entry) { return entry.second.arch == Arch::ASCEND950; };
    const bool is950 = std::any_of(device.kernels.begin(), device.kernels.end(), needs950);
    return settings.cores ? settings.cores : (is950 ? chips::ASCEND950 : chips::ATLAS_A2).cubeCores;
}

int LaunchIndex() { return std::max(device.launches - 1, 0); }

bool IsVectorOnlyKernel() { return device.type == KERNEL_TYPE_AIV_ONLY; }

void RequireBlocksPlaced()
{
    if (!device.unplacedBlocks) return;
    Gap("a launch of %ld blocks on a device with %d cube cores", device.unplacedBlocks, CubeCoreCount());
}

bool RegisterKernel(const char *name, KernelEntry entry, Arch arch, bool forVectorCores)
{
    if (forVectorCores)
    {
        auto [found, isNew] = device.vectorEntries[device.loadingModule].emplace(name, entry);
        if (!isNew) found->second = nullptr;
    }
    else
    {
        device.kernels[entry] = {name, arch, nullptr};
        device.arch = arch;
    }
    return true;
}

void DeclareKernelType(KernelMetaType type)
{
    Core &core = Running();
    if (type == device.type) return;
    device.type = type;
    device.typeChanged = true;
    core.state = Core::State::DONE;
    core.fiber.Suspend();
}

void RunKernel(KernelEntry entry, const void *call, uint32_t blocks, KernelMetaType type, void *stream)
{
    OnStream on(stream);
    ++device.launches;
    if (!device.kernels.count(entry)) Gap("a launch before main starts");
    Kernel &kernel = device.kernels[entry];
    if (!kernel.vectorEntry) kernel.vectorEntry = LoadVectorEntry(entry, kernel.name);
    if (blocks == 0) Fault("a kernel is launched with no blocks");
    device.arch = kernel.arch;
    device.type = type;

    std::vector<Core *> cores;
    do
    {
        device.typeChanged = false;
        cores = PrepareCores(entry, kernel.vectorEntry, call, blocks);
        Schedule(cores, [&] { CheckLeftovers(cores); });
    } while (device.typeChanged);
    RequireBlocksPlaced();

    for (Core *core : cores)
    {
        core->DrainAll();
        Host().ScalarClock().Join(core->ScalarClock());
    }
    FinishStatistics();
    if (settings.records) SaveRecordings(cores);
}

}  // namespace coc::sim
