#include "fiber.h"

#include <sys/mman.h>

/// Pushes the callee-saved registers, stores the stack pointer in `*from`, and pops them from `to`.
extern "C" __attribute__((visibility("hidden"))) void coc_sim_switch(void **from, void *to);

#if defined(__x86_64__)
constexpr int SAVED_WORDS = 8;  // Six registers, the return address, and a slot that aligns the entry's frame.
constexpr int RETURN_WORD = 6;
asm(R"(
    .pushsection .text
    .globl coc_sim_switch
    .hidden coc_sim_switch
coc_sim_switch:
    .irp register, rbp, rbx, r12, r13, r14, r15
    pushq %\register
    .endr
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    popq %\register
    .endr
    ret
    .popsection
)");
#elif defined(__aarch64__)
constexpr int SAVED_WORDS = 20;
constexpr int RETURN_WORD = 1;
asm(R"(
    .macro coc_sim_registers op
    \op x29, x30, [sp, #0]
    \op x19, x20, [sp, #16]
    \op x21, x22, [sp, #32]
    \op x23, x24, [sp, #48]
    \op x25, x26, [sp, #64]
    \op x27, x28, [sp, #80]
    \op d8, d9, [sp, #96]
    \op d10, d11, [sp, #112]
    \op d12, d13, [sp, #128]
    \op d14, d15, [sp, #144]
    .endm

    .pushsection .text
    .p2align 2
    .globl coc_sim_switch
    .hidden coc_sim_switch
coc_sim_switch:
    sub sp, sp, #160
    coc_sim_registers stp
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    coc_sim_registers ldp
    add sp, sp, #160
    ret
    .popsection
)");
#else
#error "The simulator runs on x86-64 and aarch64."
#endif

namespace coc::sim
{

void Fiber::Start(void (*entry)())
{
    if (!stack_)
    {
        uint8_t *guard = MapZeroed(PAGE + STACK_BYTES);
        mprotect(guard, PAGE, PROT_NONE);
        stack_ = guard + PAGE;
    }
    void **saved = reinterpret_cast<void **>(stack_ + STACK_BYTES) - SAVED_WORDS;
    std::fill_n(saved, SAVED_WORDS, nullptr);
    saved[RETURN_WORD] = reinterpret_cast<void *>(entry);
    own_ = saved;
}

void Fiber::Resume() { coc_sim_switch(&resumer_, own_); }

void Fiber::Suspend() { coc_sim_switch(&own_, resumer_); }

}  // namespace coc::sim
