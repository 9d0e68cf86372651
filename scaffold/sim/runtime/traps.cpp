// Turns a kernel's crash into a report, and carries on after a division by zero as Arm processors do.
#include <signal.h>
#include <ucontext.h>

#include <set>

#include "cores.h"
#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

Actor Interrupted(const char *name, const mcontext_t &context)
{
#if defined(__x86_64__)
    uint16_t site = CaptureInterruptedSite(name, context.gregs[REG_RIP], context.gregs[REG_RBP]);
#else
    uint16_t site = CaptureInterruptedSite(name, context.pc, context.regs[29]);
#endif
    return {(running ? *running : Host()).AgentOf(PIPE_S), site};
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

void OnTrap(int number, siginfo_t *info, void *data)
{
    mcontext_t &context = static_cast<ucontext_t *>(data)->uc_mcontext;
    const mcontext_t atTrap = context;
    if (number == SIGFPE && info->si_code == FPE_INTDIV && SkipDivision(context)) return ReportDivision(atTrap);
    signal(number, SIG_DFL);
    if (!running)
    {
        raise(number);
        return;
    }
    bool isAccess = number == SIGSEGV || number == SIGBUS;
    std::string place = isAccess ? DescribeStray(reinterpret_cast<uint64_t>(info->si_addr), 1) : "";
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
    for (int number : {SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGTRAP}) sigaction(number, &action, nullptr);
}

}  // namespace

}  // namespace coc::sim
