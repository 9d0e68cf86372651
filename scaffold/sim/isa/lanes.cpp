#include "lanes.h"

namespace coc::sim::isa
{
namespace
{

struct MaskRegister
{
    // Stored inverted, because a core starts with zeroed storage and with every lane on.
    uint64_t notLow, notHigh;
    bool counts;
};

uint64_t LowBits(uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

}  // namespace

void SetMaskRegister(Mask mask, bool asCount)
{
    if (!mask.perBit && !asCount)
    {
        mask.high = mask.low > 64 ? LowBits(mask.low - 64) : 0;
        mask.low = LowBits(mask.low);
    }
    MaskRegister &current = CoreLocal<MaskRegister>();
    current.notLow = ~mask.low;
    current.notHigh = ~mask.high;
}

void SetCounterMode(bool on) { CoreLocal<MaskRegister>().counts = on; }

Walk::Walk(const char *name, const Iteration &iteration, uint32_t bits)
    : name_(name), byCount_(iteration.byCount), lanes_(REPEAT_BYTES * 8 / bits)
{
    MaskRegister &mask = CoreLocal<MaskRegister>();
    if (iteration.setsMask)
    {
        mask.counts |= byCount_;
        SetMaskRegister(iteration.mask, mask.counts);
    }
    const uint64_t words[] = {~mask.notLow, ~mask.notHigh};
    if (mask.counts)
    {
        RequireRange(name, "the element count", words[0], 0, INT32_MAX);
        runs_[runCount_++] = {0, lanes_};
        full_ = words[0] / lanes_;
        tail_ = {0, static_cast<uint32_t>(words[0] % lanes_)};
    }
    else
    {
        RequireRange(name, "repeatTime", byCount_ ? 1 : iteration.repeats, 0, MAX_REPEATS);
        for (uint32_t lane = 0; lane < min(lanes_, 128); ++lane)
        {
            if (!(words[lane / 64] >> lane % 64 & 1))
            {
                continue;
            }
            if (runCount_ == 0 || runs_[runCount_ - 1].first + runs_[runCount_ - 1].count != lane)
            {
                runs_[runCount_++] = {lane, 0};
            }
            ++runs_[runCount_ - 1].count;
        }
        full_ = runCount_ == 0 ? 0 : byCount_ ? 1 : iteration.repeats;
    }
    if (byCount_ && iteration.setsMask)
    {
        mask = {};
    }
}

template <class Body>
void Stream::ForEachPiece(LaneRun run, Body body) const
{
    if (blockStep_ == BLOCK_BYTES)
    {
        return body(run);
    }
    for (uint32_t lane = run.first, end = run.first + run.count; lane < end;)
    {
        const uint32_t count = min(end - lane, LanesPerBlock() - lane % LanesPerBlock());
        body(LaneRun{lane, count});
        lane += count;
    }
}

Stream::Stream(Instruction &op, const Walk &walk, const Strided &operand, Access access)
    : walk_(walk),
      base_(reinterpret_cast<uint8_t *>(HostAddress(operand.tensor))),
      bits_(operand.tensor.bits),
      blockStep_(walk.byCount_ ? BLOCK_BYTES : operand.blockStride * BLOCK_BYTES),
      repeatStep_(walk.byCount_ ? walk.lanes_ * bits_ / 8 : operand.repeatStride * BLOCK_BYTES)
{
    RequireMemory(walk.name_, "an operand", operand.tensor, {Memory::UB});
    op.CountRepeats(walk.Repeats());
    if (op.Skipped()) return;
    if (walk.Repeats() > 0 && operand.tensor.address % BLOCK_BYTES != 0)
    {
        op.Read(Runs(operand.tensor, 0, 1), BLOCK_BYTES);  // to have it reported, whichever lanes are on
    }
    auto declare = [&](LaneRun run, uint32_t firstRepeat, uint32_t repeats)
    {
        if (bits_ == 4 && (run.first | run.count) % 2 != 0)
        {
            Fault("%s: the lanes of %s must come in pairs", walk.name_, TypeName(operand.tensor));
        }
        const uint64_t offset = At(firstRepeat, run.first) - base_;
        const Extent extent = Runs(operand.tensor, offset, run.count * bits_ / 8, repeats, repeatStep_);
        access == READ ? op.Read(extent) : access == WRITE ? op.Write(extent) : op.Update(extent);
    };
    for (uint32_t i = 0; i < walk.runCount_; ++i)
    {
        ForEachPiece(walk.runs_[i], [&](LaneRun piece) { declare(piece, 0, walk.full_); });
    }
    ForEachPiece(walk.tail_, [&](LaneRun piece) { declare(piece, walk.full_, 1); });
}

uint8_t *Stream::At(uint32_t repeat, uint32_t lane) const
{
    const uint32_t byte = lane * bits_ / 8;
    return base_ + uint64_t{repeat} * repeatStep_ + byte / BLOCK_BYTES * blockStep_ + byte % BLOCK_BYTES;
}

void Stream::Gather(uint8_t *packed, uint32_t repeat) const
{
    auto copy = [&](LaneRun piece)
    { std::memcpy(packed + piece.first * bits_ / 8, At(repeat, piece.first), piece.count * bits_ / 8); };
    walk_.ForEachRun(repeat, [&](LaneRun run) { ForEachPiece(run, copy); });
}

void Stream::Scatter(const uint8_t *packed, uint32_t repeat) const
{
    auto copy = [&](LaneRun piece)
    { std::memcpy(At(repeat, piece.first), packed + piece.first * bits_ / 8, piece.count * bits_ / 8); };
    walk_.ForEachRun(repeat, [&](LaneRun run) { ForEachPiece(run, copy); });
}

void Stream::DeriveFrom(Instruction &op, const Stream &source, uint32_t repeat) const
{
    auto derive = [&](LaneRun piece)
    { Derive(op, At(repeat, piece.first), bits_, source.At(repeat, piece.first), source.bits_, piece.count); };
    if (!op.AllDefined())
    {
        walk_.ForEachRun(repeat, [&](LaneRun run)
                         { ForEachPiece(run, [&](LaneRun piece) { source.ForEachPiece(piece, derive); }); });
    }
}

}  // namespace coc::sim::isa
