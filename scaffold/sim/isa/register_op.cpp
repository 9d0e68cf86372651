#include "register_op.h"

namespace coc::sim::isa
{
namespace
{

struct VectorFunctionState
{
    uint32_t computations;  // since the last store
    bool castsChooseSaturation;
};

}  // namespace

RegisterOp::RegisterOp(const char *name, const Operand &element)
    : name_(name),
      type_(element.type),
      skipped_(OnCubeCore() || (IsDryRun() && !(TypesOf(type_) & (INTS_32 | INTS_64))))
{
}

Instruction &RegisterOp::Issued() { return instruction_ ? *instruction_ : instruction_.emplace(name_, PIPE_V, type_); }

void RegisterOp::Use(uint32_t *states, uint32_t count)
{
    // Loaded bytes whose places in UB ascend in small steps make one read, even if a load left some out between them.
    constexpr uint32_t LARGEST_STEP = 8;
    for (uint32_t first = 0, end; first < count; first = end)
    {
        end = first + 1;
        if (states[first] < BYTE_LOADED)
        {
            continue;
        }
        const uint32_t low = states[first];
        uint32_t high = low;
        for (; end < count && (states[end] < BYTE_LOADED || (states[end] >= low && states[end] <= high + LARGEST_STEP));
             ++end)
        {
            high = max(high, states[end]);
        }
        Instruction &op = Issued();
        const uint8_t *from = op.Read({Memory::UB, low - BYTE_LOADED, high - low + 1});
        for (uint32_t i = first; i < end; ++i)
        {
            if (states[i] >= BYTE_LOADED)
            {
                states[i] = op.AllDefined() || op.Defined(from + states[i] - low, 1) ? BYTE_DEFINED : BYTE_UNDEFINED;
            }
        }
    }
}

void RegisterOp::Use(VectorRegister &source, const MaskLanes &mask, uint32_t size)
{
    ForEachRunOn(mask, size, [&](uint32_t first, uint32_t bytes) { Use(source.states + first, bytes); });
}

void RegisterOp::Put(const Operand &dst, int64_t offset, const uint8_t *bytes, const uint32_t *states, uint32_t count)
{
    Instruction &op = Issued();
    uint8_t *to = op.Write(Runs(dst, offset, count));
    for (uint32_t i = 0; i < count; ++i)
    {
        to[i] = bytes[i];
        if (states[i] != BYTE_DEFINED)
        {
            op.Undefine(to + i, 1);
        }
    }
}

void RegisterOp::Check(const Operand &place, uint32_t bytes, uint32_t alignment)
{
    const uint64_t offset = HostAddress(place) - reinterpret_cast<uint64_t>(OnChip(Memory::UB));
    if (offset % alignment != 0 || offset > Capacity(Memory::UB) - bytes)
    {
        Issued().Read(Runs(place, 0, bytes), alignment);
    }
}

void RegisterOp::CountStore()
{
    if (!OnCubeCore())
    {
        uint32_t &computations = CoreLocal<VectorFunctionState>().computations;
        Issued().CountRepeats(computations + 1);
        computations = 0;
    }
}

void RegisterOp::CountComputation() { ++CoreLocal<VectorFunctionState>().computations; }

void SetMaskLanes(MaskLanes &mask, uint32_t elementBytes, uint32_t count, uint32_t step)
{
    mask = {};
    for (uint32_t lane = 0; lane < min(count, REGISTER_BYTES / elementBytes); lane += step)
    {
        mask.entries[lane * elementBytes] = LANE_ON;
    }
}

bool &CastsChooseSaturation(int firstBit, int lastBit)
{
    if (firstBit != 60 || lastBit != 60)
    {
        Gap("SetCtrlSpr or GetCtrlSpr on bits %d to %d", firstBit, lastBit);
    }
    return CoreLocal<VectorFunctionState>().castsChooseSaturation;
}

}  // namespace coc::sim::isa
