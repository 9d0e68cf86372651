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

static uint32_t ScalarBytes(const char *name, const Operand &element)
{
    if (element.bits == 4)
    {
        Gap("%s on int4b_t", name);
    }
    RequireMemory(name, "the tensor", element, {Memory::GM, Memory::UB});
    return element.bits / 8;
}

void LoadScalar(void *value, const Operand &element)
{
    const uint32_t bytes = ScalarBytes("GetValue", element);
    Instruction op("GetValue", PIPE_S, element.type);
    std::memcpy(value, op.Read(Runs(element, 0, bytes), bytes), bytes);
}

void StoreScalar(const Operand &element, const void *value)
{
    const uint32_t bytes = ScalarBytes("SetValue", element);
    Instruction op("SetValue", PIPE_S, element.type);
    std::memcpy(op.Write(Runs(element, 0, bytes), bytes), value, bytes);
}

}  // namespace coc::sim::isa
