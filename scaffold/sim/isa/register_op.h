// What the instructions on Ascend950's vector registers share.
//
// A load fills a whole register, and kernels let it run past their data into bytes that another pipe may be writing.
// That does no harm while a mask keeps those lanes out. So a load only notes where each byte came from, and the
// instruction that uses the byte declares the read. No flag can come between the two, since both are in one vector
// function.
#pragma once

#include <optional>

#include "ascendc/registers.h"
#include "support.h"

namespace coc::sim::isa
{

// The states of a register's byte.
constexpr uint32_t BYTE_UNDEFINED = 0;
constexpr uint32_t BYTE_DEFINED = 1;
/// This plus an offset in UB: loaded from there, and not yet declared.
constexpr uint32_t BYTE_LOADED = 2;

// The bits of a mask's entry.
constexpr uint8_t LANE_ON = 1;
/// It comes from comparing uninitialised data.
constexpr uint8_t LANE_UNSURE = 2;

/// One instruction on registers. It becomes an Instruction only if it touches UB.
class RegisterOp
{
   public:
    /// `name` must be a literal.
    RegisterOp(const char *name, const Operand &element);

    /// On a cube core, and in a dry run for all but the integers that may be a table.
    bool Skipped() const { return skipped_; }

    /// Declares the reads behind `count` states, after which each is defined or undefined.
    void Use(uint32_t *states, uint32_t count);
    /// The same for the elements of `size` bytes that a mask leaves on.
    void Use(VectorRegister &source, const MaskLanes &mask, uint32_t size);
    /// Writes to UB. The states must have been through Use.
    void Put(const Operand &dst, int64_t offset, const uint8_t *bytes, const uint32_t *states, uint32_t count);
    /// Reports an address that is not a multiple of `alignment`, or `bytes` that leave UB.
    void Check(const Operand &place, uint32_t bytes, uint32_t alignment);
    /// A store gives the timing model one repeat for itself, and one for each computation since the last store.
    void CountStore();
    void CountComputation();

   private:
    Instruction &Issued();

    const char *name_;
    Scalar type_;
    bool skipped_;
    std::optional<Instruction> instruction_;
};

/// Calls `body(first, bytes)` for each run of elements of `size` bytes that are on.
template <class Body>
void ForEachRunOn(const MaskLanes &mask, uint32_t size, Body body)
{
    for (uint32_t first = 0, end = 0; first < REGISTER_BYTES; first = end += size)
    {
        while (end < REGISTER_BYTES && mask.entries[end] & LANE_ON)
        {
            end += size;
        }
        if (end > first)
        {
            body(first, end - first);
        }
    }
}

inline bool IsDefined(const VectorRegister &source, uint32_t first, uint32_t bytes)
{
    bool defined = true;
    for (uint32_t i = first; i < first + bytes; ++i)
    {
        defined &= source.states[i] == BYTE_DEFINED;
    }
    return defined;
}

inline void SetStates(VectorRegister &target, uint32_t first, uint32_t bytes, bool defined)
{
    for (uint32_t i = first; i < first + bytes; ++i)
    {
        target.states[i] = defined ? BYTE_DEFINED : BYTE_UNDEFINED;
    }
}

/// Moving bytes does not use them, so their states go along.
inline void MoveBytes(VectorRegister &to, uint32_t toFirst, const VectorRegister &from, uint32_t fromFirst,
                      uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; ++i)
    {
        to.bytes[toFirst + i] = from.bytes[fromFirst + i];
        to.states[toFirst + i] = from.states[fromFirst + i];
    }
}

inline VectorRegister ZeroRegister()
{
    VectorRegister zeros = {};
    SetStates(zeros, 0, REGISTER_BYTES, true);
    return zeros;
}

}  // namespace coc::sim::isa
