#include "sites.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include "cores.h"
#include "world.h"

namespace coc::sim
{

namespace
{

/// An open-addressed index of this rank's sites, by a 64-bit hash of the chain.
struct SiteIndex
{
    static constexpr uint32_t SLOTS = 2 * SiteTable::MAX_SITES;
    uint64_t hashes[SLOTS];
    uint16_t sites[SLOTS];
};

SiteIndex siteIndex;

SiteTable &OwnSites() { return world.shared->ranks[world.rank].sites; }

uint16_t Intern(const char *name, Site &site)
{
    uint64_t hash = reinterpret_cast<uint64_t>(name);
    for (uint32_t i = 0; i < site.depth; ++i) hash = (hash << 7 | hash >> 57) * 5 + site.addresses[i];
    hash = Mix(hash) | 1;
    uint32_t slot = hash >> 48;
    for (; siteIndex.hashes[slot]; slot = (slot + 1) % SiteIndex::SLOTS)
    {
        if (siteIndex.hashes[slot] == hash) return siteIndex.sites[slot];
    }
    SiteTable &table = OwnSites();
    if (table.siteCount + 1 == SiteTable::MAX_SITES) return 0;
    snprintf(site.name, sizeof site.name, "%s", name);
    table.sites[++table.siteCount] = site;
    siteIndex.hashes[slot] = hash;
    return siteIndex.sites[slot] = table.siteCount;
}

/// On x86-64 and aarch64 alike, a frame begins with its caller's frame pointer and its return address.
void FollowFramePointers(Site &site, uint64_t frame)
{
    while (site.depth < Site::MAX_DEPTH && running->fiber.OnStack(frame))
    {
        const uint64_t *words = reinterpret_cast<const uint64_t *>(frame);
        site.addresses[site.depth++] = words[1] - 1;
        frame = words[0];
    }
}

/// Host code may have been compiled without frame pointers.
void Unwind(Site &site)
{
    auto step = [](_Unwind_Context *context, void *data) -> _Unwind_Reason_Code
    {
        Site &site = *static_cast<Site *>(data);
        int interrupted = 0;
        uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
        site.addresses[site.depth++] = address - !interrupted;
        return site.depth < Site::MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(step, &site);
}

const Module *ModuleAt(const SiteTable &table, uint64_t address)
{
    for (uint32_t i = 0; i < table.moduleCount; ++i)
    {
        if (address >= table.modules[i].begin && address < table.modules[i].end) return &table.modules[i];
    }
    return nullptr;
}

bool Has(const std::string &path, const char *part) { return ("/" + path).find(part) != std::string::npos; }

}  // namespace

uint16_t CaptureSite(const char *name)
{
    if (running && running->interruption.address) return CaptureInterruptedSite(name, running->interruption);
    Site site;
    site.depth = 0;
    if (running)
    {
        FollowFramePointers(site, reinterpret_cast<uint64_t>(__builtin_frame_address(0)));
    }
    else
    {
        Unwind(site);
    }
    return Intern(name, site);
}

uint16_t CaptureInterruptedSite(const char *name, const Interruption &at)
{
    // Unwinding passes through the signal's frame, and so finds the address by itself.
    Site site{{}, running ? 1u : 0u, {at.address}};
    running ? FollowFramePointers(site, at.framePointer) : Unwind(site);
    return Intern(name, site);
}

void ForgetSites()
{
    Discard(&siteIndex, sizeof siteIndex, false);
    PublishModules();
}

void PublishModules()
{
    auto add = [](dl_phdr_info *info, size_t, void *)
    {
        SiteTable &table = OwnSites();
        for (int i = 0; i < info->dlpi_phnum && table.moduleCount < SiteTable::MAX_MODULES; ++i)
        {
            const auto &segment = info->dlpi_phdr[i];
            uint64_t begin = info->dlpi_addr + segment.p_vaddr;
            if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || ModuleAt(table, begin)) continue;
            Module &module = table.modules[table.moduleCount];
            module = {info->dlpi_addr, begin, begin + segment.p_memsz, {}};
            if (char *path = realpath(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", nullptr))
            {
                snprintf(module.path, sizeof module.path, "%s", path);
                free(path);
            }
            ++table.moduleCount;
        }
        return 0;
    };
    dl_iterate_phdr(add, nullptr);
}

bool IsSimulatorCode(uint64_t address)
{
    static const Module own = (PublishModules(), *ModuleAt(OwnSites(), reinterpret_cast<uint64_t>(&Intern)));
    return address >= own.begin && address < own.end;
}

std::string ModulePathOf(const void *code)
{
    PublishModules();
    const Module *module = ModuleAt(OwnSites(), reinterpret_cast<uint64_t>(code));
    return module ? module->path : "";
}

std::vector<Frame> ChainOf(int rank, uint16_t index)
{
    PublishModules();
    const SiteTable &table = world.shared->ranks[rank].sites;
    const Site &site = table.sites[index];
    std::vector<Frame> chain;
    for (uint32_t i = 0; i < site.depth; ++i)
    {
        const Module *module = ModuleAt(table, site.addresses[i]);
        if (!module) continue;
        Frame frame = LookUpLine(module->path, site.addresses[i] - module->bias);
        // The toolchain gives the simulator's own headers this prefix in the debug information.
        if (frame.line && !Has(frame.file, "/<simulator>/")) chain.push_back(frame);
    }
    return chain;
}

bool IsLibrary(const std::string &file)
{
    bool buildingBlock = Has(file, "/include/catccos/") && !Has(file, "/kernel/");
    return buildingBlock || Has(file, "/3rdparty/") || Has(file, "/include/catlass/") || Has(file, "/include/tla/") ||
           Has(file, "/include/c++/") || Has(file, "/libcxx/include/");
}

}  // namespace coc::sim
