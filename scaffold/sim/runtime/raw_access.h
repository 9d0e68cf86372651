// Loads and stores through raw pointers into GM. The addresses that a program gets are mapped to nothing, so each such
// access traps. It is then checked like GetValue or SetValue, and run as a single step on a page lent for the purpose.
#pragma once

#include <signal.h>

#include "support.h"

namespace coc::sim
{

/// It takes single steps, which only x86-64 lets a program do to itself.
inline bool TrapsRawAccesses()
{
#if defined(__x86_64__)
    return settings.checks;
#else
    return false;
#endif
}

/// For SIGSEGV. If a kernel touched GM, this returns true and raises SIGTRAP, which the handler must have blocked.
bool BeginRawAccess(uint64_t address, const mcontext_t &context);
/// For SIGTRAP, on the core's own stack, since other cores may run meanwhile. Returns whether the signal was for this.
bool ContinueRawAccess(mcontext_t &context);

/// The memory operand of an x86-64 instruction.
struct MemoryOperand
{
    /// 0 for an instruction that compilers do not use for plain loads and stores.
    uint32_t bytes;
    bool isInteger;
    /// If the instruction writes the operand, it does not read it first.
    bool onlyMoves;
    /// It has a second operand in memory.
    bool copies;
};

MemoryOperand DecodeOperand(const uint8_t *code);

}  // namespace coc::sim
