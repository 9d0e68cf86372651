// Turns a kernel's crash into a report, and carries on after a division by zero as Arm processors do.
#include <signal.h>
#include <ucontext.h>

#include <set>

#include "cores.h"
#include "findings.h"
#include "raw_access.h"
#include "streams.h"
#include "world.h"

namespace coc::sim
{

namespace
{

Interruption InterruptionOf(const mcontext_t &context)
{
#if defined(__x86_64__)
    return {uint64_t(context.gregs[REG_RIP]), uint64_t(context.gregs[REG_RBP]), uint64_t(context.gregs[REG_RSP])};
#else
    return {context.pc, context.regs[29], context.sp};
#endif
}

Actor Interrupted(const char *name, const mcontext_t &context)
{
    return {(running ? *running : Host()).AgentOf(PIPE_S), CaptureInterruptedSite(name, InterruptionOf(context))};
}

#if defined(__x86_64__)
/// Gives a div or idiv the quotient 0 and the dividend as remainder, and steps over it.
bool SkipDivision(mcontext_t &context)
{
    const uint8_t *code = reinterpret_cast<const uint8_t *>(context.gregs[REG_RIP]);
    while (*code == 0x66 || (*code & 0xf0) == 0x40) ++code;  // Operand size and REX prefixes.
    uint8_t opcode = *code++;
    if (opcode != 0xf6 && opcode != 0xf7) return false;
    int mode = *code >> 6, base = *code & 7;
    ++code;
    if (mode != 3 && base == 4) base = *code++ & 7;  // A scale-index-base byte follows.
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;

    greg_t dividend = context.gregs[REG_RAX];
    context.gregs[REG_RAX] = opcode == 0xf6 ? (dividend & 0xff) << 8 : 0;
    if (opcode == 0xf7) context.gregs[REG_RDX] = dividend;
    context.gregs[REG_RIP] = reinterpret_cast<greg_t>(code);
    return true;
}
#else
bool SkipDivision(mcontext_t &) { return false; }
#endif

void ReportDivision(const mcontext_t &context)
{
    static auto &seen = *new std::set<uint16_t>;
    Actor actor = Interrupted("a division", context);
    if (!settings.checks || !seen.insert(actor.site).second) return;
    std::vector<Frame> chain = ChainOf(world.rank, actor.site);
    // The libraries do it in places where nothing uses the result.
    if (chain.empty() || IsLibrary(chain[0].file)) return;
    Report(Severity::WARNING, "division-by-zero", "an integer is divided by zero", {{actor, "has divisor 0", ""}});
}

/// Returns if the simulator has no more to say than that the host crashed.
void ExplainHostFault(const mcontext_t &context, uint64_t address)
{
    bool inDevice = FindAllocation(address).buffer;
    if (!inDevice && !IsHeld(address)) return;
    Actor actor = Interrupted("the code", context);
    if (!inDevice) ReportHeld(actor, address);
    Fail("crash", "host code touches device memory, which it can reach only with aclrtMemcpy",
         {{actor, "touches", DescribeStray(address, 1)}});
}

void OnTimer(int, siginfo_t *, void *data)
{
    CheckForSpin(InterruptionOf(static_cast<ucontext_t *>(data)->uc_mcontext));
}

void OnTrap(int number, siginfo_t *info, void *data)
{
    mcontext_t &context = static_cast<ucontext_t *>(data)->uc_mcontext;
    const mcontext_t atTrap = context;
    if (number == SIGFPE && info->si_code == FPE_INTDIV && SkipDivision(context)) return ReportDivision(atTrap);
    uint64_t address = reinterpret_cast<uint64_t>(info->si_addr);
    if (number == SIGSEGV && BeginRawAccess(address, context)) return;
    if (number == SIGTRAP && ContinueRawAccess(context)) return;
    signal(number, SIG_DFL);
    if (!running)
    {
        if (number == SIGSEGV) ExplainHostFault(context, address);
        raise(number);
        return;
    }
    bool isAccess = number == SIGSEGV || number == SIGBUS;
    std::string place = isAccess ? DescribeStray(address, 1) : "";
    Fail("crash", Format("the kernel crashed: %s", strsignal(number)),
         {{Interrupted("the code", atTrap), isAccess ? "touches" : "stops here", place}});
}

__attribute__((constructor)) void InstallTraps()
{
    // A stack of its own, for the kernel that has run out of stack.
    stack_t stack{};
    stack.ss_size = MIB;
    stack.ss_sp = MapZeroed(stack.ss_size);
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = OnTrap;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaddset(&action.sa_mask, SIGTRAP);
    for (int number : {SIGFPE, SIGSEGV, SIGBUS, SIGILL}) sigaction(number, &action, nullptr);

    // Other cores run while one is inside this handler, and they trap too.
    sigemptyset(&action.sa_mask);
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    sigaction(SIGTRAP, &action, nullptr);

    action.sa_sigaction = OnTimer;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigaction(SIGVTALRM, &action, nullptr);
}

}  // namespace

}  // namespace coc::sim
