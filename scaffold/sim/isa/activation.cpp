#include "ascendc/activation.h"

#include "lanes.h"

namespace coc::sim::isa
{
namespace
{

struct Function
{
    const char *name;
    float (*of)(float);
    /// The least scratch space that Atlas A2 needs, in repeats.
    uint32_t scratchForHalf, scratchForFloat;
};

// In the order of Activation.
constexpr Function FUNCTIONS[] = {
    {"Tanh", [](float x) { return __builtin_tanhf(x); }, 4, 1},
    {"Erf", [](float x) { return __builtin_erff(x); }, 8, 3},
    {"Sigmoid", [](float x) { return 1 / (1 + __builtin_expf(-x)); }, 1, 1},
    {"Silu", [](float x) { return x / (1 + __builtin_expf(-x)); }, 0, 0},
};

bool Overlap(const Operand &a, uint64_t aBytes, const Operand &b, uint64_t bBytes)
{
    return aBytes && bBytes && HostAddress(a) < HostAddress(b) + bBytes && HostAddress(b) < HostAddress(a) + aBytes;
}

}  // namespace

AscendC::LocalTensor<uint8_t> DefaultScratch()
{
    if (OnCubeCore() || OnAscend950())
    {
        return {};
    }
    return AscendC::LocalTensor<uint8_t>(GetTPipePtr()->Unreserved(AscendC::TPosition::VECCALC));
}

void Activate(Activation kind, const Operand &dst, const Operand &src, uint32_t count, const Operand &scratch,
              uint32_t scratchBytes)
{
    if (OnCubeCore())
    {
        return;
    }
    const Function &function = FUNCTIONS[static_cast<int>(kind)];
    const char *name = function.name;
    RequireType(name, dst, REALS);
    const Walk walk(name, count, dst.bits);
    Instruction op(name, PIPE_V);
    const Stream source(op, walk, {src}, Stream::READ), target(op, walk, {dst}, Stream::WRITE);

    if (op.Skipped()) return;
    const uint64_t bytes = uint64_t{count} * SizeOf(dst.type);
    if (Overlap(dst, bytes, src, bytes))
    {
        Fault("%s cannot work in place", name);
    }
    const uint32_t needed =
        REPEAT_BYTES * (dst.type == Scalar::HALF ? function.scratchForHalf : function.scratchForFloat);
    if (!OnAscend950() && scratchBytes < needed)
    {
        Fault("%s needs a sharedTmpBuffer of at least %u bytes, and has %u", name, needed, scratchBytes);
    }
    if (scratchBytes > 0)
    {
        RequireMemory(name, "sharedTmpBuffer", scratch, {Memory::UB});
        if (Overlap(scratch, scratchBytes, dst, bytes) || Overlap(scratch, scratchBytes, src, bytes))
        {
            Fault(
                "%s: its scratch space of %u bytes overlaps an operand. Pass a sharedTmpBuffer, and bound it with "
                "SetSize; the default is all of UB that no TPipe has handed out",
                name, scratchBytes);
        }
        Spoil(op, Runs(scratch, 0, scratchBytes));
    }

    const uint32_t lanes = walk.LanesPerRepeat();
    uint8_t packed[REPEAT_BYTES] = {};
    float values[MAX_LANES];
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        source.Gather(packed, repeat);
        Widen(values, packed, dst.type, lanes);
        for (uint32_t lane = 0; lane < lanes; ++lane)
        {
            values[lane] = function.of(values[lane]);
        }
        Narrow(packed, values, dst.type, lanes);
        target.Scatter(packed, repeat);
        target.DeriveFrom(op, source, repeat);
    }
}

}  // namespace coc::sim::isa
