// Call chains: captured as addresses at every instruction, and turned into source lines only for a report.
#pragma once

#include "support.h"

namespace coc::sim
{

struct Site
{
    static constexpr int MAX_DEPTH = 32;

    /// The instruction or the function that was called.
    char name[40];
    uint32_t depth;
    /// Innermost first. Each lies inside its call instruction.
    uint64_t addresses[MAX_DEPTH];
};

struct Module
{
    uint64_t bias, begin, end;
    char path[1000];
};

/// One rank's sites and where its code is loaded. It lives in shared memory, since a race has two sides.
struct SiteTable
{
    static constexpr uint32_t MAX_SITES = 1 << 15;
    static constexpr uint32_t MAX_MODULES = 256;

    uint32_t moduleCount;
    uint32_t siteCount;
    Module modules[MAX_MODULES];
    Site sites[MAX_SITES];
};

struct Frame
{
    std::string file;
    uint32_t line;
};

/// Where a signal found the code.
struct Interruption
{
    uint64_t address, framePointer;
    /// The lowest address on the stack that it may be using.
    uint64_t stack;
};

/// The caller's site in this rank's table. Site 0 is unknown.
uint16_t CaptureSite(const char *name);
/// The site of code that a signal interrupted.
uint16_t CaptureInterruptedSite(const char *name, const Interruption &at);
/// Follows a change of the world, whose table is empty.
void ForgetSites();
void PublishModules();
bool IsSimulatorCode(uint64_t address);
/// The file that holds this code of this process.
std::string ModulePathOf(const void *code);

/// The site's source lines outside the simulator, innermost first.
std::vector<Frame> ChainOf(int rank, uint16_t site);
/// Whether a file belongs to CATLASS, to CATCCOS's building blocks or to the system, rather than to an operator.
bool IsLibrary(const std::string &file);

/// From the module's DWARF line table. The line is 0 if the table does not have the address.
Frame LookUpLine(const std::string &modulePath, uint64_t address);

}  // namespace coc::sim
