#include "findings.h"

#include <unistd.h>

#include <cstdio>
#include <set>

#include "cores.h"
#include "statistics.h"
#include "world.h"

namespace coc::sim
{

namespace
{

/// One missing barrier can cause races at many lines. The first few are the ones worth reading.
constexpr int MAX_ERRORS = 8;
int errorCount = 0;

std::string Quoted(const std::string &text)
{
    std::string quoted = "\"";
    for (unsigned char c : text) quoted += c < ' ' || c == '"' || c == '\\' ? Format("\\u%04x", c) : std::string(1, c);
    return quoted + '"';
}

void Describe(const Side &side, std::string &text, std::string &json)
{
    Agent agent = side.actor.agent;
    std::vector<Frame> chain = ChainOf(agent.Rank(), side.actor.site);
    size_t own = std::find_if(chain.begin(), chain.end(), [](auto &f) { return !IsLibrary(f.file); }) - chain.begin();
    if (own == chain.size()) own = 0;
    std::string action = world.shared->ranks[agent.Rank()].sites.sites[side.actor.site].name;
    action += action.empty() || side.verb.empty() ? side.verb : " " + side.verb;
    std::string core = agent.Peer() < 0 ? CoreName(agent.Slot()) : Format("the queue for rank %d", agent.Peer());
    const char *pipe = agent.Slot() >= HOST_SLOT ? "" : PipeName(agent.Pipe());

    text += chain.empty() ? "  unknown line" : Format("  %s:%u", chain[own].file.c_str(), chain[own].line);
    text += Format(": rank %d, %s%s%s: %s %s\n", agent.Rank(), core.c_str(), *pipe ? ", pipe " : "", pipe,
                   action.c_str(), side.buffer.c_str());
    json += Format(R"({"action":%s,"rank":%d,"core":"%s","pipe":"%s","buffer":%s,"own":%zu,"chain":[)",
                   Quoted(action).c_str(), agent.Rank(), core.c_str(), pipe, Quoted(side.buffer).c_str(), own);
    for (size_t i = 0; i < chain.size(); ++i)
    {
        json += Format(R"(%s{"file":%s,"line":%u})", i ? "," : "", Quoted(chain[i].file).c_str(), chain[i].line);
    }
    json += "]}";
}

void Emit(const char *severity, const char *kind, const std::string &message, const std::vector<Side> &sides)
{
    std::string text = Format("simulator: %s: %s: %s (seed %lu)\n", severity, kind, message.c_str(), settings.seed);
    std::string json =
        Format(R"({"record":"finding","kind":"%s","severity":"%s","message":%s,"seed":%lu,"launch":%d,"sides":[)", kind,
               severity, Quoted(message).c_str(), settings.seed, LaunchIndex());
    for (const Side &side : sides)
    {
        if (&side != &sides[0]) json += ",";
        Describe(side, text, json);
    }
    fputs(text.c_str(), stderr);
    AppendToReport("report", json + "]}\n");
}

[[noreturn]] void EndAllRanks(ExitCode code)
{
    world.Abort();
    Exit(code);
}

}  // namespace

Actor Here(const char *name, pipe_t pipe) { return {(running ? *running : Host()).AgentOf(pipe), CaptureSite(name)}; }

const char *PipeName(int pipe)
{
    static const char *const NAMES[PIPES] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};
    return NAMES[pipe];
}

std::string CoreName(int slot)
{
    if (slot == HOST_SLOT) return "host";
    return slot < MAX_CUBE_CORES ? Format("AIC %d", slot) : Format("AIV %d", slot - MAX_CUBE_CORES);
}

void Report(Severity severity, const char *kind, const std::string &message, const std::vector<Side> &sides)
{
    static auto &seen = *new std::set<uint64_t>;
    uint64_t key = reinterpret_cast<uint64_t>(kind);
    for (const Side &side : sides)
    {
        // Site numbers differ between ranks and worlds, and the addresses behind them do not change in one process.
        const Site &site = world.shared->ranks[side.actor.agent.Rank()].sites.sites[side.actor.site];
        for (uint32_t i = 0; i < site.depth; ++i) key = Mix(key + site.addresses[i] % (4 * KIB));
    }
    if (!seen.insert(key).second) return;
    if (severity == Severity::WARNING) return Emit("warning", kind, message, sides);
    world.shared->failed = true;
    if (++errorCount <= MAX_ERRORS) Emit("error", kind, message, sides);
}

void Log(const std::string &message, const Side &side)
{
    std::string text = Format("simulator: note: %s\n", message.c_str()), json;
    Describe(side, text, json);
    fputs(text.c_str(), stderr);
}

void Fail(const char *kind, const std::string &message, const std::vector<Side> &sides)
{
    Emit("error", kind, message, sides);
    EndAllRanks(EXIT_FINDING);
}

void CannotRun(const std::string &message)
{
    Emit("error", "gap", message, {});
    EndAllRanks(EXIT_GAP);
}

void ExitIfFailed()
{
    if (world.shared->failed) Exit(EXIT_PEER);
}

void Exit(ExitCode code)
{
    FlushTrace();
    fflush(nullptr);
    world.Depart();
    _exit(code == EXIT_PEER && errorCount ? EXIT_FINDING : code);
}

static Side CurrentSide()
{
    bool inInstruction = running && running->instruction.name;
    return {inInstruction ? Here(running->instruction.name, running->instruction.pipe) : Here("a call"), "is here", ""};
}

void Gap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    std::string what = FormatList(format, arguments);
    va_end(arguments);
    Emit("error", "gap", "the simulator does not model this: " + what, {CurrentSide()});
    EndAllRanks(EXIT_GAP);
}

void Fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    std::string what = FormatList(format, arguments);
    va_end(arguments);
    Fail("fault", what, {CurrentSide()});
}

}  // namespace coc::sim
