#include "raw_access.h"

#include <sys/mman.h>

#include "cores.h"

namespace coc::sim
{

#if defined(__x86_64__)
namespace
{

constexpr greg_t TRAP_FLAG = 0x100;
constexpr greg_t FAULT_ON_WRITE = 2;
constexpr uint64_t SMALL_PAGE = 4 * KIB;
constexpr uint64_t RED_ZONE = 128;
constexpr uint32_t WIDEST_OPERAND = 64;

/// The access in progress. A handler copies it before it lets another core run.
struct RawAccess
{
    enum Stage
    {
        NONE,
        BEGUN,
        STEPPING
    };

    Stage stage;
    uint64_t address;
    bool writes;
    MemoryOperand operand;
    Interruption at;
};

RawAccess rawAccess;

void Protect(const RawAccess &access, int protection)
{
    uint64_t first = access.address / SMALL_PAGE * SMALL_PAGE;
    if (mprotect(reinterpret_cast<void *>(first), access.address + access.operand.bytes - first, protection) != 0)
    {
        CannotRun(Format("cannot map a page for an access through a raw pointer: %s", strerror(errno)));
    }
}

/// Loads into `value` or stores from it, one cache line at a time.
void Transfer(const RawAccess &access, uint8_t *value, bool stores)
{
    Core &core = *running;
    uint32_t bytes = access.operand.bytes;
    Scalar type = access.operand.isInteger && bytes >= sizeof(int32_t) ? Scalar::INT32 : Scalar::OTHER;
    core.interruption = access.at;
    for (uint64_t done = 0; done < bytes;)
    {
        uint64_t address = access.address + done;
        Extent part{Memory::GM, address,
                    std::min(bytes - done, DataCache::LINE_BYTES - address % DataCache::LINE_BYTES)};
        stores ? core.cache.Store("a raw pointer", part, value + done, type, 1)
               : core.cache.Load("a raw pointer", value + done, part, type, 1);
        done += part.bytes;
    }
    core.interruption = {};
}

}  // namespace

bool BeginRawAccess(uint64_t address, const mcontext_t &context)
{
    if (!TrapsRawAccesses() || !running || !FindAllocation(address).buffer) return false;
    const greg_t *registers = context.gregs;
    Interruption at{uint64_t(registers[REG_RIP]), uint64_t(registers[REG_RBP]), registers[REG_RSP] - RED_ZONE};
    if (at.address == address) return false;
    MemoryOperand operand = DecodeOperand(reinterpret_cast<const uint8_t *>(at.address));
    bool both =
        operand.copies && FindAllocation(registers[REG_RSI]).buffer && FindAllocation(registers[REG_RDI]).buffer;
    if (operand.bytes == 0 || both || rawAccess.stage != RawAccess::NONE)
    {
        running->interruption = at;
        Gap("this use of a raw pointer into GM; load and store single elements instead");
    }
    rawAccess = {RawAccess::BEGUN, address, (registers[REG_ERR] & FAULT_ON_WRITE) != 0, operand, at};
    raise(SIGTRAP);
    return true;
}

bool ContinueRawAccess(mcontext_t &context)
{
    RawAccess access = std::exchange(rawAccess, {});
    if (access.stage == RawAccess::NONE) return false;
    uint8_t value[WIDEST_OPERAND] = {};
    void *lent = reinterpret_cast<void *>(access.address);
    if (access.stage == RawAccess::BEGUN)
    {
        if (!access.writes || !access.operand.onlyMoves) Transfer(access, value, false);
        // Lending a page outside the allocation could overwrite the simulator's own data.
        bool inside = FindAllocation(access.address).Holds(access.address, access.operand.bytes);
        if (!inside) Transfer(access, value, true);
        Protect(access, PROT_READ | PROT_WRITE);
        memcpy(lent, value, access.operand.bytes);
        rawAccess = access;
        rawAccess.stage = RawAccess::STEPPING;
        context.gregs[REG_EFL] |= TRAP_FLAG;
        return true;
    }
    context.gregs[REG_EFL] &= ~TRAP_FLAG;
    memcpy(value, lent, access.operand.bytes);
    Protect(access, PROT_NONE);
    if (access.writes) Transfer(access, value, true);
    return true;
}
#else
bool BeginRawAccess(uint64_t, const mcontext_t &) { return false; }

bool ContinueRawAccess(mcontext_t &) { return false; }
#endif

}  // namespace coc::sim
