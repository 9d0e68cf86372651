// How a vector instruction walks UB: in repeats of eight blocks, of which the mask picks some lanes.
#pragma once

#include "ascendc/compare.h"
#include "numbers.h"
#include "support.h"

namespace coc::sim::isa
{

constexpr uint32_t REPEAT_BYTES = 256;
constexpr uint32_t BLOCKS = REPEAT_BYTES / BLOCK_BYTES;
constexpr uint32_t MAX_REPEATS = 255;

/// Consecutive lanes of one repeat.
struct LaneRun
{
    uint32_t first, count;
};

/// The lanes that an instruction visits. Making one updates the core's mask register, as the instruction does.
class Walk
{
   public:
    /// `bits` is the size of the widest element among the operands.
    Walk(const char *name, const Iteration &iteration, uint32_t bits);

    uint32_t Repeats() const { return full_ + (tail_.count > 0); }
    uint32_t LanesPerRepeat() const { return lanes_; }

    template <class Body>
    void ForEachRun(uint32_t repeat, Body body) const
    {
        for (uint32_t i = 0; i < (repeat < full_ ? runCount_ : 1); ++i)
        {
            body(repeat < full_ ? runs_[i] : tail_);
        }
    }

   private:
    friend class Stream;

    const char *name_;
    bool byCount_;
    uint32_t lanes_;
    uint32_t full_ = 0;  // repeats that use runs_
    uint32_t runCount_ = 0;
    LaneRun runs_[64];
    LaneRun tail_ = {};  // one last repeat, when a count does not fill it
};

/// The arithmetic of one instruction on 256 packed bytes of each source.
void ComputeLanes(VectorOp op, Scalar type, uint8_t *result, const uint8_t *a, const uint8_t *b);

/// An element in a type that holds every comparable one exactly.
double ValueAt(const void *element, Scalar type);
bool Holds(AscendC::CMPMODE mode, double a, double b);

/// One operand along a walk. Making one declares its accesses.
class Stream
{
   public:
    enum Access
    {
        READ,
        WRITE,
        UPDATE
    };

    Stream(Instruction &op, const Walk &walk, const Strided &operand, Access access);

    /// Between the active lanes of a repeat and the same lanes of a packed array.
    void Gather(uint8_t *packed, uint32_t repeat) const;
    void Scatter(const uint8_t *packed, uint32_t repeat) const;
    /// Marks the lanes of a repeat whose counterparts in `source` are uninitialised.
    void DeriveFrom(Instruction &op, const Stream &source, uint32_t repeat) const;

    uint8_t *At(uint32_t repeat, uint32_t lane) const;

   private:
    uint32_t LanesPerBlock() const { return BLOCK_BYTES * 8 / bits_; }
    /// Splits a run into the pieces that are contiguous in memory.
    template <class Body>
    void ForEachPiece(LaneRun run, Body body) const;

    const Walk &walk_;
    uint8_t *base_;
    uint32_t bits_, blockStep_, repeatStep_;
};

}  // namespace coc::sim::isa
