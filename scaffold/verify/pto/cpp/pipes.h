// One cube core's pipes, as far as their order goes.
//
// PTO's CPU simulator runs instructions in program order and ignores flags, so a missing flag never shows in its
// numbers. Here each pipe has a vector clock that only flags and barriers advance, and two accesses to the same bytes
// must be ordered by those clocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace coc_check
{
struct Site
{
    const char* file;
    int line;

    static Site Here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

constexpr int kFaultExit = 86;

// verify reads these lines back.
[[noreturn]] inline void Fail(const char* kind, const std::string& message, const std::vector<Site>& sites)
{
    std::fprintf(stderr, "coc-fault\t%s\tOn core %u, %s\n", kind, get_block_idx(), message.c_str());
    for (const Site& site : sites)
    {
        std::fprintf(stderr, "coc-site\t%d\t%s\n", site.line, site.file);
    }
    std::_Exit(kFaultExit);
}

inline std::string PipeName(pipe_t pipe)
{
    static const std::map<pipe_t, std::string> names = {{PIPE_S, "S"},       {PIPE_V, "V"},       {PIPE_MTE1, "MTE1"},
                                                        {PIPE_MTE2, "MTE2"}, {PIPE_MTE3, "MTE3"}, {PIPE_M, "M"},
                                                        {PIPE_FIX, "FIX"},   {PIPE_ALL, "ALL"}};
    return names.at(pipe);
}

// Bytes of an on-chip buffer.
struct Span
{
    std::string buffer;
    uint64_t begin;
    uint64_t end;

    auto operator<=>(const Span&) const = default;
    bool Overlaps(const Span& other) const { return buffer == other.buffer && begin < other.end && other.begin < end; }
};

class Pipes
{
   public:
    void Set(pipe_t from, pipe_t to, int event, Site site)
    {
        const Flag flag{from, to, event};
        if (event < 0 || event >= kEvents)
        {
            Fail("flag", Name(flag) + " does not exist: event ids run from 0 to 7.", {site});
        }
        const auto [entry, fresh] = raised_.try_emplace(flag, Raised{clocks_.at(from), site});
        if (!fresh)
        {
            Fail("flag", Name(flag) + " is set twice with no wait_flag between.", {entry->second.site, site});
        }
    }

    void Wait(pipe_t from, pipe_t to, int event, Site site)
    {
        const Flag flag{from, to, event};
        const auto entry = raised_.find(flag);
        if (entry == raised_.end())
        {
            Fail("deadlock", "nothing has set " + Name(flag) + ", which wait_flag waits for.", {site});
        }
        Join(clocks_.at(to), entry->second.clock);
        raised_.erase(entry);
    }

    void Barrier(pipe_t pipe)
    {
        if (pipe == PIPE_M || pipe == PIPE_ALL)
        {
            smallProduct_ = {};
        }
        if (pipe == PIPE_ALL)
        {
            for (Clock& clock : clocks_)
            {
                for (const Clock& other : clocks_)
                {
                    Join(clock, other);
                }
            }
        }
    }

    void Read(pipe_t pipe, const Span& span, Site site) { Touch({span, pipe, false}, site); }
    void Write(pipe_t pipe, const Span& span, Site site) { Touch({span, pipe, true}, site); }

    // The cube does not wait for a product of fewer than ten fractals before it adds to it.
    void Multiply(const Span& result, bool accumulates, bool small, Site site)
    {
        if (accumulates && smallProduct_.first.Overlaps(result))
        {
            Fail("race", "a product of fewer than ten fractals is added to with no pipe_barrier(PIPE_M) between.",
                 {smallProduct_.second, site});
        }
        smallProduct_ = {small ? result : Span{}, site};
        Write(PIPE_M, result, site);
    }

    // At the end of a core's work.
    void Finish()
    {
        for (const auto& [flag, raised] : raised_)
        {
            Fail("flag", Name(flag) + " is still set when the kernel ends.", {raised.site});
        }
        *this = {};
    }

   private:
    static constexpr int kEvents = 8;
    static constexpr int kPipes = 16;
    using Clock = std::array<uint64_t, kPipes>;
    using Flag = std::tuple<pipe_t, pipe_t, int>;

    struct Raised
    {
        Clock clock;
        Site site;
    };

    struct Access
    {
        Span span;
        pipe_t pipe;
        bool writes;

        auto operator<=>(const Access&) const = default;
        std::string Verb() const { return PipeName(pipe) + (writes ? " writes" : " reads"); }
    };

    static std::string Name(const Flag& flag)
    {
        const auto [from, to, event] = flag;
        return "the flag " + PipeName(from) + " -> " + PipeName(to) + " with event id " + std::to_string(event);
    }

    static void Join(Clock& into, const Clock& other)
    {
        for (int pipe = 0; pipe < kPipes; ++pipe)
        {
            into[pipe] = std::max(into[pipe], other[pipe]);
        }
    }

    void Touch(const Access& access, Site site)
    {
        Clock& clock = clocks_.at(access.pipe);
        for (const auto& [earlier, when] : latest_)
        {
            if ((access.writes || earlier.writes) && when.first > clock[earlier.pipe] &&
                access.span.Overlaps(earlier.span))
            {
                Fail("race",
                     earlier.Verb() + " and then " + access.Verb() + " " + access.span.buffer + " at byte " +
                         std::to_string(std::max(access.span.begin, earlier.span.begin)) + ", with no flag " +
                         PipeName(earlier.pipe) + " -> " + PipeName(access.pipe) + " between.",
                     {when.second, site});
            }
        }
        latest_[access] = {++clock[access.pipe], site};
    }

    std::array<Clock, kPipes> clocks_{};
    std::map<Flag, Raised> raised_;
    std::map<Access, std::pair<uint64_t, Site>> latest_;
    std::pair<Span, Site> smallProduct_{};
};
}  // namespace coc_check
