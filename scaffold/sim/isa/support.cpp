#include "support.h"

#include "ascendc/system.h"
#include "numbers.h"

namespace coc::sim::isa
{

uint32_t SizeOf(Scalar type)
{
    constexpr uint8_t SIZES[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 1, 1, 1, 1, 1, 1};
    return SIZES[static_cast<int>(type)];
}

const char *NameOf(Scalar type)
{
    constexpr const char *NAMES[] = {"this element type", "int8_t",       "uint8_t",      "int16_t",    "uint16_t",
                                     "int32_t",           "uint32_t",     "int64_t",      "uint64_t",   "half",
                                     "bfloat16_t",        "float",        "fp8_e4m3fn_t", "fp8_e5m2_t", "fp8_e8m0_t",
                                     "hifloat8_t",        "fp4x2_e2m1_t", "fp4x2_e1m2_t"};
    return NAMES[static_cast<int>(type)];
}

const char *TypeName(const Operand &tensor)
{
    return tensor.bits == 4 && tensor.type == Scalar::OTHER ? "int4b_t" : NameOf(tensor.type);
}

const char *NameOf(Memory memory)
{
    constexpr const char *NAMES[] = {"GM",
                                     "L1",
                                     "L0A",
                                     "L0B",
                                     "L0C",
                                     "UB",
                                     "the bias table",
                                     "the Fixpipe buffer",
                                     "L0A_MX",
                                     "L0B_MX",
                                     "a tensor without a buffer"};
    return NAMES[static_cast<int>(memory)];
}

const char *ArchName() { return OnAscend950() ? "Ascend950" : "Atlas A2"; }

void RequireRange(const char *name, const char *field, int64_t value, int64_t low, int64_t high)
{
    if (value < low || value > high)
    {
        Fault("%s: %s is %ld, outside its range of %ld to %ld", name, field, value, low, high);
    }
}

void RequireType(const char *name, const Operand &tensor, Types types)
{
    if (!(TypesOf(tensor.type) & types))
    {
        Fault("%s does not take %s on %s", name, TypeName(tensor), ArchName());
    }
}

void RequireMemory(const char *name, const char *role, const Operand &tensor, std::initializer_list<Memory> memories)
{
    for (Memory memory : memories)
    {
        if (tensor.memory == memory)
        {
            return;
        }
    }
    Fault("%s: %s cannot be in %s on %s", name, role, NameOf(tensor.memory), ArchName());
}

void Derive(Instruction &op, uint8_t *to, uint32_t toBits, const uint8_t *from, uint32_t fromBits, uint64_t count)
{
    if (op.AllDefined() || op.Defined(from, CeilDiv(count * fromBits, 8)))
    {
        return;
    }
    for (uint64_t i = 0; i < count; ++i)
    {
        if (!op.Defined(from + i * fromBits / 8, CeilDiv(fromBits, 8)))
        {
            op.Undefine(to + i * toBits / 8, CeilDiv(toBits, 8));
        }
    }
}

namespace
{

template <class Wide>
void Combine(AtomicMode mode, uint8_t *to, const uint8_t *from, uint64_t count)
{
    const uint32_t size = SizeOf(mode.type);
    for (uint64_t done = 0; done < count; done += MAX_LANES)
    {
        const uint32_t lanes = min(count - done, MAX_LANES);
        Wide old[MAX_LANES], update[MAX_LANES];
        Widen(old, to + done * size, mode.type, lanes);
        Widen(update, from + done * size, mode.type, lanes);
        for (uint32_t i = 0; i < lanes; ++i)
        {
            old[i] = mode.op == AtomicOp::ADD   ? old[i] + update[i]
                     : mode.op == AtomicOp::MAX ? Larger(old[i], update[i])
                                                : Smaller(old[i], update[i]);
        }
        Narrow(to + done * size, old, mode.type, lanes);
    }
}

}  // namespace

void Accumulate(Instruction &op, AtomicMode mode, uint8_t *to, const uint8_t *from, uint64_t bytes)
{
    const uint32_t size = SizeOf(mode.type);
    if (bytes % size != 0 || reinterpret_cast<uintptr_t>(to) % size != 0)
    {
        Fault("an atomic write of %lu bytes does not cover whole elements of %s, the atomic mode's type", bytes,
              NameOf(mode.type));
    }
    Derive(op, to, size * 8, to, size * 8, bytes / size);
    (IsReal(mode.type) ? Combine<float> : Combine<int64_t>)(mode, to, from, bytes / size);
}

void SetAtomic(const char *name, AtomicOp op, Scalar type)
{
    RequireType(name, {Memory::GM, 0, type, 8}, REALS | BFLOAT | TypesOf(Scalar::INT8, Scalar::INT16, Scalar::INT32));
    SetAtomicMode({op, type});
}

}  // namespace coc::sim::isa
