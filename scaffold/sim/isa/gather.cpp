// Gather: each element of the target comes from the byte offset that a tensor gives for it.
#include "lanes.h"
#include "simd.h"

namespace coc::sim::isa
{

void GatherElements(const Iteration &iteration, const Strided &dst, const Operand &src, const Operand &offsets,
                    uint32_t base)
{
    if (OnCubeCore())
    {
        return;
    }
    const Types onAscend950 = INTS_64 | (iteration.byCount ? INTS_8 : 0);
    RequireType("Gather", src, REALS | BFLOAT | INTS_16 | INTS_32 | (OnAscend950() ? onAscend950 : 0));
    RequireMemory("Gather", "the source", src, {Memory::UB});
    if (HostAddress(dst.tensor) == HostAddress(src))
    {
        Fault("Gather cannot work in place");
    }
    const uint32_t size = src.bits / 8;
    const Walk walk("Gather", iteration, src.bits);
    Instruction op("Gather", PIPE_V, src.type);
    const Strided table{offsets, 1, walk.LanesPerRepeat() * offsets.bits / 8 / BLOCK_BYTES};
    const Stream places(op, walk, table, Stream::READ), target(op, walk, dst, Stream::WRITE);
    if (op.Skipped()) return;
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        auto gather = [&](LaneRun run)
        {
            for (uint32_t lane = run.first; lane < run.first + run.count; ++lane)
            {
                const uint64_t offset = uint64_t{base} + Load<uint32_t>(places.At(repeat, lane));
                if (OnAscend950() && size <= 2)
                {
                    RequireRange("Gather", "an offset", offset - base, 0, (size << 16) - 1);
                }
                CopyBytes(op, target.At(repeat, lane), op.Read(Runs(src, offset, size), size), size);
            }
        };
        walk.ForEachRun(repeat, gather);
        target.DeriveFrom(op, places, repeat);
    }
}

}  // namespace coc::sim::isa
