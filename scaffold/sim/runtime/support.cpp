#include "support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "findings.h"

namespace coc::sim
{

static uint64_t NumberFromEnvironment(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    return text && *text ? strtoull(text, nullptr, 10) : fallback;
}

__attribute__((init_priority(101))) const Settings settings = {
    NumberFromEnvironment("COC_SIM_SEED", 0),
    static_cast<int>(NumberFromEnvironment("COC_SIM_CORES", 0)),
    NumberFromEnvironment("COC_SIM_CHECKS", 1) != 0,
    NumberFromEnvironment("COC_SIM_TRACE", 0) != 0,
    NumberFromEnvironment("COC_SIM_DRY", 0) != 0,
    NumberFromEnvironment("COC_SIM_RECORDS", 0) != 0,
    NumberFromEnvironment("COC_SIM_ALONE", 0) != 0,
    static_cast<int>(NumberFromEnvironment("COC_SIM_OWNER", 0)),
    getenv("COC_SIM_REPORT"),
};

std::string FormatList(const char *format, va_list arguments)
{
    char *text = nullptr;
    if (vasprintf(&text, format, arguments) < 0) return format;
    std::string result = text;
    free(text);
    return result;
}

std::string Format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    std::string result = FormatList(format, arguments);
    va_end(arguments);
    return result;
}

uint8_t *MapZeroed(uint64_t bytes)
{
    void *data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) CannotRun(Format("cannot reserve %lu bytes of memory: %s", bytes, strerror(errno)));
    // With transparent huge pages, touching one byte of a sparse table would cost 2 MiB.
    madvise(data, bytes, MADV_NOHUGEPAGE);
    return static_cast<uint8_t *>(data);
}

void ExpectDenseUse(void *data, uint64_t bytes)
{
    constexpr uint64_t HUGE_PAGE = 2 * MIB;
    // A dry run touches next to nothing of an operand.
    if (!settings.dry && bytes >= 4 * HUGE_PAGE) madvise(data, bytes, MADV_HUGEPAGE);
}

void Discard(void *data, uint64_t bytes, bool shared)
{
    uint64_t begin = reinterpret_cast<uint64_t>(data);
    uint64_t first = RoundUp(begin, PAGE);
    uint64_t last = (begin + bytes) / PAGE * PAGE;
    if (first >= last || madvise(reinterpret_cast<void *>(first), last - first, shared ? MADV_REMOVE : MADV_DONTNEED))
    {
        memset(data, 0, bytes);
        return;
    }
    memset(data, 0, first - begin);
    memset(reinterpret_cast<void *>(last), 0, begin + bytes - last);
}

void AppendToReport(const char *stem, const std::string &lines)
{
    if (!settings.reportDir || lines.empty()) return;
    std::string path = Format("%s/%s-%d.jsonl", settings.reportDir, stem, getpid());
    int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0 || write(file, lines.data(), lines.size()) != static_cast<ssize_t>(lines.size()))
    {
        // A finding that is lost must not look like a clean run.
        fprintf(stderr, "simulator: cannot write %s: %s\n", path.c_str(), strerror(errno));
        _exit(EXIT_GAP);
    }
    close(file);
}

}  // namespace coc::sim
