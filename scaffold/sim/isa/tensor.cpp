#include "support.h"

namespace coc::sim::isa
{

Memory MemoryAt(uint8_t position)
{
    using P = AscendC::TPosition;
    switch (static_cast<P>(position))
    {
        case P::A1:
        case P::B1:
        case P::C1:
        case P::TSCM:
            return Memory::L1;
        case P::A2:
            return Memory::L0A;
        case P::B2:
            return Memory::L0B;
        case P::CO1:
            return Memory::L0C;
        case P::C2:
            return Memory::BIAS;
        case P::C2PIPE2GM:
            return Memory::FIXPIPE;
        case P::VECIN:
        case P::VECOUT:
        case P::VECCALC:
            return Memory::UB;
        default:
            return Memory::COUNT;
    }
}

uint64_t HostAddress(const Operand &tensor)
{
    // A tensor that was built from another's GetPhyAddr() holds a host address already.
    constexpr uint64_t BEYOND_ANY_OFFSET = uint64_t{1} << 32;
    if (tensor.memory == Memory::COUNT || tensor.address >= BEYOND_ANY_OFFSET)
    {
        return tensor.address;
    }
    return reinterpret_cast<uint64_t>(OnChip(tensor.memory)) + tensor.address;
}

Operand MxScalesOf(const Operand &matrix)
{
    const uint64_t offset = HostAddress(matrix) - reinterpret_cast<uint64_t>(OnChip(matrix.memory));
    return {matrix.memory == Memory::L0A ? Memory::L0A_MX : Memory::L0B_MX, offset / MX_ADDRESS_RATIO, Scalar::FP8_E8M0,
            8};
}

static uint32_t ScalarBytes(const char *name, const Operand &element)
{
    if (element.bits == 4)
    {
        Gap("%s on %s", name, TypeName(element));
    }
    RequireMemory(name, "the tensor", element, {Memory::GM, Memory::UB});
    return element.bits / 8;
}

static void Load(const char *name, void *value, const Operand &element, bool cached)
{
    const uint32_t bytes = ScalarBytes(name, element);
    if (cached)
    {
        return LoadThroughCache(name, value, Runs(element, 0, bytes), element.type);
    }
    Instruction op(name, PIPE_S, element.type);
    std::memcpy(value, op.Read(Runs(element, 0, bytes), bytes), bytes);
}

static void Store(const char *name, const Operand &element, const void *value, bool cached)
{
    const uint32_t bytes = ScalarBytes(name, element);
    if (cached)
    {
        return StoreThroughCache(name, Runs(element, 0, bytes), value, element.type);
    }
    Instruction op(name, PIPE_S, element.type);
    std::memcpy(op.Write(Runs(element, 0, bytes), bytes), value, bytes);
}

void LoadScalar(void *value, const Operand &element) { Load("GetValue", value, element, element.memory == Memory::GM); }

void StoreScalar(const Operand &element, const void *value)
{
    Store("SetValue", element, value, element.memory == Memory::GM);
}

void LoadPastCache(void *value, const Operand &element) { Load("ReadGmByPassDCache", value, element, false); }

void StorePastCache(const Operand &element, const void *value) { Store("WriteGmByPassDCache", element, value, false); }

}  // namespace coc::sim::isa
