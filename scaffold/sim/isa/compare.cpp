// Compare and Select. Element i's bit is bit i % 8 of byte i / 8.
#include "ascendc/compare.h"

#include <optional>

#include "coc_sim/chips.h"
#include "lanes.h"

namespace coc::sim::isa
{
namespace
{

using AscendC::CMPMODE;
using AscendC::SELMODE;

/// On Atlas A2, Select passes its scalar or its mask's address through the part of UB that Ascend C keeps for itself.
constexpr uint64_t SELECT_SCRATCH = chips::ATLAS_A2.ub - chips::ATLAS_A2.ubReserved;
constexpr uint64_t SELECT_SCRATCH_ELEMENTS = 32;

void RequireComparable(const char *name, const Operand &tensor, Types onAtlasA2)
{
    if (OnAscend950() && (TypesOf(tensor.type) & (INTS_8 | INTS_64)))
    {
        Gap("%s on %s", name, TypeName(tensor));
    }
    RequireType(name, tensor, OnAscend950() ? REALS | BFLOAT | INTS_16 | INTS_32 : onAtlasA2);
}

/// Compare works on whole repeats, and Atlas A2 ignores its mask.
Iteration WholeRepeats(const char *name, const Iteration &iteration, uint32_t lanes)
{
    if (iteration.byCount)
    {
        if (iteration.mask.low % lanes != 0)
        {
            Fault("%s: count is %lu, and must be a multiple of %u, which is 256 bytes", name, iteration.mask.low,
                  lanes);
        }
        return iteration;
    }
    if (OnAscend950() && (!iteration.setsMask || iteration.mask.perBit || iteration.mask.low != lanes))
    {
        Gap("%s on Ascend950 with a mask other than the number of lanes", name);
    }
    return {lanes, iteration.repeats, true};
}

void UseSelectScratch(uint32_t elementBytes)
{
    {
        Instruction op("Select (using the last 8 KiB of UB)", PIPE_V);
        if (op.Skipped()) return;
        Spoil(op, {Memory::UB, SELECT_SCRATCH, SELECT_SCRATCH_ELEMENTS * elementBytes});
    }
    DrainPipe(PIPE_V);
}

}  // namespace

double ValueAt(const void *element, Scalar type)
{
    float real;
    int64_t integer;
    IsReal(type) ? Widen(&real, element, type, 1) : Widen(&integer, element, type, 1);
    return IsReal(type) ? double{real} : static_cast<double>(integer);
}

bool Holds(CMPMODE mode, double a, double b)
{
    switch (mode)
    {
        case CMPMODE::LT:
            return a < b;
        case CMPMODE::GT:
            return a > b;
        case CMPMODE::EQ:
            return a == b;
        case CMPMODE::LE:
            return a <= b;
        case CMPMODE::GE:
            return a >= b;
        default:
            return a != b;
    }
}

void CompareLanes(const char *name, const Iteration &iteration, const Operand &bits, const Strided &src0,
                  const Strided *src1, const void *scalar, CMPMODE mode)
{
    if (OnCubeCore())
    {
        return;
    }
    const Scalar type = src0.tensor.type;
    RequireComparable(name, src0.tensor, REALS | TypesOf(Scalar::INT32));
    if (!OnAscend950() && type == Scalar::INT32 && mode != CMPMODE::EQ)
    {
        Fault("%s takes int32_t with CMPMODE::EQ only on Atlas A2", name);
    }
    RequireType(name, bits, src1 ? INTS_8 : TypesOf(Scalar::UINT8));
    RequireMemory(name, "the target", bits, {Memory::UB});
    const uint32_t size = SizeOf(type), lanes = REPEAT_BYTES / size;
    const Walk walk(name, WholeRepeats(name, iteration, lanes), src0.tensor.bits);
    if (!iteration.byCount && walk.Repeats() != iteration.repeats)
    {
        Gap("%s after SetMaskCount", name);
    }

    Instruction op(name, PIPE_V);
    const Stream first(op, walk, src0, Stream::READ);
    std::optional<Stream> second;
    if (src1)
    {
        second.emplace(op, walk, *src1, Stream::READ);
    }
    uint8_t *to = op.Write(Runs(bits, 0, walk.Repeats() * lanes / 8), BLOCK_BYTES);
    if (op.Skipped()) return;
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat, to += lanes / 8)
    {
        uint8_t result[MAX_LANES / 8] = {};
        for (uint32_t lane = 0; lane < lanes; ++lane)
        {
            const void *a = first.At(repeat, lane), *b = second ? second->At(repeat, lane) : scalar;
            result[lane / 8] |= Holds(mode, ValueAt(a, type), ValueAt(b, type)) << lane % 8;
        }
        // Marks are per byte, so one stale element among eight good ones, as at a ragged edge, must not spoil them.
        for (uint32_t lane = 0; lane < lanes && !op.AllDefined(); lane += 8)
        {
            bool anyDefined = false;
            for (uint32_t i = lane; i < lane + 8; ++i)
            {
                anyDefined |=
                    op.Defined(first.At(repeat, i), size) && (!second || op.Defined(second->At(repeat, i), size));
            }
            if (!anyDefined)
            {
                op.Undefine(to + lane / 8, 1);
            }
        }
        std::memcpy(to, result, lanes / 8);
    }
}

void SelectLanes(const Iteration &iteration, const Strided &dst, const Operand &bits, const Strided &src0,
                 const Strided *src1, const void *scalar, SELMODE mode)
{
    if (OnCubeCore())
    {
        return;
    }
    RequireComparable("Select", dst.tensor, REALS);
    RequireType("Select's mask", bits, TypesOf(Scalar::UINT8, Scalar::UINT16, Scalar::UINT32, Scalar::UINT64));
    RequireMemory("Select", "the mask", bits, {Memory::UB});
    if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) != !src1)
    {
        Fault("Select takes a scalar with VSEL_TENSOR_SCALAR_MODE, and a tensor with the other modes");
    }
    const uint32_t size = SizeOf(dst.tensor.type);
    const bool reusesBits = mode == SELMODE::VSEL_CMPMASK_SPR;
    if (!OnAscend950() && !reusesBits)
    {
        UseSelectScratch(src1 ? sizeof(uint32_t) : size);
    }

    const Walk walk("Select", iteration, dst.tensor.bits);
    const uint32_t bitsPerRepeat = reusesBits ? 0 : walk.LanesPerRepeat();
    uint64_t bitCount = 0;
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        walk.ForEachRun(repeat, [&](LaneRun run)
                        { bitCount = max(bitCount, uint64_t{repeat} * bitsPerRepeat + run.first + run.count); });
    }
    Instruction op("Select", PIPE_V);
    const uint8_t *choices = op.Read(Runs(bits, 0, CeilDiv(bitCount, 8)), BLOCK_BYTES);
    const Stream first(op, walk, src0, Stream::READ);
    std::optional<Stream> second;
    if (src1)
    {
        second.emplace(op, walk, *src1, Stream::READ);
    }
    const Stream target(op, walk, dst, Stream::WRITE);
    if (op.Skipped()) return;
    for (uint32_t repeat = 0; repeat < walk.Repeats(); ++repeat)
    {
        uint8_t packed[REPEAT_BYTES];
        auto choose = [&](LaneRun run)
        {
            for (uint32_t lane = run.first; lane < run.first + run.count; ++lane)
            {
                const uint8_t *choice = choices + (repeat * bitsPerRepeat + lane) / 8;
                const uint8_t *from = *choice >> lane % 8 & 1 ? first.At(repeat, lane)
                                      : second                ? second->At(repeat, lane)
                                                              : nullptr;
                std::memcpy(packed + lane * size, from ? from : scalar, size);
                if (!op.AllDefined() && (!op.Defined(choice, 1) || (from && !op.Defined(from, size))))
                {
                    op.Undefine(target.At(repeat, lane), size);
                }
            }
        };
        walk.ForEachRun(repeat, choose);
        target.Scatter(packed, repeat);
    }
}

}  // namespace coc::sim::isa
