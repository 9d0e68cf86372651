// When something was at work.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace coc::timing
{

struct Span
{
    double start, end;
};

/// Spans that come in the order of their starts. It closes the gaps shorter than `gap`, and widens that as it must to
/// keep at most `limit` spans.
class Spans
{
   public:
    Spans(double gap, size_t limit) : gap_(gap), limit_(limit) {}

    void Add(Span span)
    {
        if (!all_.empty() && span.start <= all_.back().end + gap_)
        {
            all_.back().end = std::max(all_.back().end, span.end);
            return;
        }
        all_.push_back(span);
        if (all_.size() <= limit_) return;
        gap_ *= 2;
        for (Span each : std::exchange(all_, {})) Add(each);
    }

    const std::vector<Span> &All() const { return all_; }

   private:
    double gap_;
    size_t limit_;
    std::vector<Span> all_;
};

/// The time that at least one of the spans covers.
inline double Covered(std::vector<Span> spans)
{
    std::sort(spans.begin(), spans.end(), [](Span a, Span b) { return a.start < b.start; });
    double total = 0, reached = 0;
    for (Span span : spans)
    {
        total += std::max(0.0, span.end - std::max(span.start, reached));
        reached = std::max(reached, span.end);
    }
    return total;
}

}  // namespace coc::timing
