// A stack of its own for each core. ucontext would do, but costs two system calls a switch.
#pragma once

#include "support.h"

namespace coc::sim
{

class Fiber
{
   public:
    /// The next Resume calls `entry`, which must not return.
    void Start(void (*entry)());
    void Resume();
    /// Returns to the caller of Resume.
    void Suspend();

    bool OnStack(uint64_t address) const { return address - reinterpret_cast<uint64_t>(stack_) < STACK_BYTES - 16; }
    const uint64_t *StackEnd() const { return reinterpret_cast<const uint64_t *>(stack_ + STACK_BYTES); }

   private:
    static constexpr uint64_t STACK_BYTES = MIB;

    uint8_t *stack_ = nullptr;
    void *own_ = nullptr;
    void *resumer_ = nullptr;
};

}  // namespace coc::sim
