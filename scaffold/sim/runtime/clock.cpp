#include "clock.h"

namespace coc::sim
{

static void RaiseTo(uint32_t *target, const uint32_t *other, size_t count)
{
    for (size_t i = 0; i < count; ++i) target[i] = std::max(target[i], other[i]);
}

static bool Dominates(const uint32_t *epochs, const uint32_t *other, size_t count)
{
    uint32_t behind = 0;
    for (size_t i = 0; i < count; ++i) behind |= epochs[i] < other[i];
    return !behind;
}

void Clock::Merge(Epochs &into, const Epochs &other)
{
    if (!other || into == other) return;
    if (!into)
    {
        into = other;
        return;
    }
    // After a barrier every pipe of every core asks the same question.
    struct Answer
    {
        Epochs left, right, result;
    };
    static Answer answers[2];
    Answer &last = answers[other->size() > AGENTS_PER_RANK];
    if (last.left != into || last.right != other)
    {
        last = {into, other, other};
        if (Dominates(into->data(), other->data(), other->size()))
        {
            last.result = into;
        }
        else if (!Dominates(other->data(), into->data(), other->size()))
        {
            auto merged = std::make_shared<std::vector<uint32_t>>(*into);
            RaiseTo(merged->data(), other->data(), other->size());
            last.result = std::move(merged);
        }
    }
    into = last.result;
}

void Clock::LearnOwnCore()
{
    if (rank_) RaiseTo(core_.data(), &(*rank_)[first_.id % AGENTS_PER_RANK], PIPES);
}

void Clock::Join(const Clock &other)
{
    ticks = std::max(ticks, other.ticks);
    if (!settings.checks) return;
    Merge(world_, other.world_);
    Merge(rank_, other.rank_);
    if (other.first_.id == first_.id)
    {
        RaiseTo(core_.data(), other.core_.data(), PIPES);
        return;
    }
    int offset = other.first_.id % AGENTS_PER_RANK;
    if (!rank_ || !Dominates(&(*rank_)[offset], other.core_.data(), PIPES))
    {
        auto merged = rank_ ? std::make_shared<std::vector<uint32_t>>(*rank_)
                            : std::make_shared<std::vector<uint32_t>>(AGENTS_PER_RANK);
        RaiseTo(&(*merged)[offset], other.core_.data(), PIPES);
        rank_ = std::move(merged);
    }
    LearnOwnCore();
}

void Clock::Join(const FlatClock &other, int ranks)
{
    ticks = std::max(ticks, other.ticks);
    if (!settings.checks) return;
    const uint32_t *own = other.epochs + first_.Rank() * AGENTS_PER_RANK;
    Merge(rank_, std::make_shared<std::vector<uint32_t>>(own, own + AGENTS_PER_RANK));
    if (ranks > 1)
    {
        Merge(world_, std::make_shared<std::vector<uint32_t>>(other.epochs, other.epochs + ranks * AGENTS_PER_RANK));
    }
    LearnOwnCore();
}

void Clock::AddTo(FlatClock &target) const
{
    target.ticks = std::max(target.ticks, ticks);
    ++target.version;
    if (!settings.checks) return;
    if (world_) RaiseTo(target.epochs, world_->data(), world_->size());
    if (rank_) RaiseTo(target.epochs + first_.Rank() * AGENTS_PER_RANK, rank_->data(), AGENTS_PER_RANK);
    RaiseTo(target.epochs + first_.id, core_.data(), PIPES);
}

}  // namespace coc::sim
