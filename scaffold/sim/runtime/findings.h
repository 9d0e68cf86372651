// Reports what the sanitizer finds: as text on stderr, and as JSON lines for report.py.
#pragma once

#include "access_log.h"

namespace coc::sim
{

enum class Severity
{
    /// Hardware is known to tolerate it. The run goes on.
    WARNING,
    /// The run goes on to the end of the launch, which may show more, and then fails.
    ERROR
};

struct Side
{
    Actor actor;
    /// Follows the name of the instruction, as in "DataCopy reads".
    std::string verb;
    std::string buffer;
};

/// The running core, or the host, at the caller's line.
Actor Here(const char *name, pipe_t pipe = PIPE_S);
const char *PipeName(int pipe);
std::string CoreName(int slot);

/// Says nothing if the same call chains have been reported for this kind before.
void Report(Severity severity, const char *kind, const std::string &message, const std::vector<Side> &sides);
/// Reports an error after which the kernel cannot go on, and ends every rank.
[[noreturn]] void Fail(const char *kind, const std::string &message, const std::vector<Side> &sides);
/// The simulator itself cannot go on. Ends every rank, this one with exit code 3.
[[noreturn]] void CannotRun(const std::string &message);
/// Ends this rank if any rank has reported an error.
void ExitIfFailed();
/// Goes to the standard error stream only, and is no finding.
void Log(const std::string &message, const Side &side);
[[noreturn]] void Exit(ExitCode code);

}  // namespace coc::sim
