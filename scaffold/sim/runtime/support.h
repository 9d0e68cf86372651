// The run's settings, and small helpers that the whole runtime shares.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "coc_sim/chips.h"
#include "coc_sim/core.h"

namespace coc::sim
{

using chips::MAX_CUBE_CORES;
using chips::MAX_RANKS;
constexpr uint64_t KIB = 1024;
constexpr uint64_t MIB = KIB * KIB;
/// A multiple of every page size in use: some aarch64 kernels have 64 KiB pages.
constexpr uint64_t PAGE = 64 * KIB;

enum ExitCode
{
    EXIT_FINDING = 1,
    EXIT_GAP = 3,
    EXIT_PEER = 4,
    EXIT_NEEDS_PEERS = 5
};

/// The environment that settings.py writes.
struct Settings
{
    uint64_t seed;
    int cores;
    bool checks;
    bool trace;
    /// Instructions move only small integer data, which may decide what a kernel does next.
    bool dry;
    /// Each launch leaves a recording for the timing model.
    bool records;
    /// This process is the only rank that runs. Its peers pass every barrier.
    bool alone;
    int owner;
    const char *reportDir;
};

extern const Settings settings;

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

constexpr uint64_t Mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

std::string Format(const char *format, ...) __attribute__((format(printf, 1, 2)));
std::string FormatList(const char *format, va_list arguments);

/// Zeroed memory that costs nothing until it is touched. Failure ends the run.
uint8_t *MapZeroed(uint64_t bytes);
/// Asks for huge pages, which spare a large tensor most of its page faults. `data` is the start of a page.
void ExpectDenseUse(void *data, uint64_t bytes);
/// Zeroes memory, handing its whole pages back to the system.
void Discard(void *data, uint64_t bytes, bool shared);
/// Appends to this process's `<stem>-*.jsonl` in the report directory, if there is one.
void AppendToReport(const char *stem, const std::string &lines);

}  // namespace coc::sim
