// Fractals on their way into L0A and L0B.
#include "ascendc/cube.h"
#include "simd.h"
#include "support.h"

namespace coc::sim::isa
{
namespace
{

/// A transposition works on a square of elements. Unless they have 16 bits, that takes several fractals: stacked if
/// the elements are narrower, side by side if they are wider.
struct Square
{
    explicit Square(uint32_t bits) : bits(bits), side(max(FRACTAL_ROWS, BLOCK_BYTES * 8 / bits)) {}

    uint32_t Fractals() const { return side * side * bits / 8 / FRACTAL_BYTES; }

    /// The byte that holds an element, if the fractals are `pitch` bytes apart.
    size_t Offset(uint32_t row, uint32_t column, size_t pitch) const
    {
        const uint32_t byte = column * bits / 8;
        return (row / FRACTAL_ROWS + byte / BLOCK_BYTES) * pitch + row % FRACTAL_ROWS * BLOCK_BYTES +
               byte % BLOCK_BYTES;
    }

    const uint32_t bits, side;
};

template <uint32_t BITS>
void TransposeElements(uint8_t *to, size_t toPitch, const uint8_t *from, size_t fromPitch)
{
    const Square square(BITS);
    for (uint32_t row = 0; row < square.side; ++row)
    {
        for (uint32_t column = 0; column < square.side; ++column)
        {
            uint8_t *target = to + square.Offset(column, row, toPitch);
            const uint8_t *source = from + square.Offset(row, column, fromPitch);
            if constexpr (BITS == 4)
            {
                const uint8_t nibble = *source >> column % 2 * 4 & 0xf;
                *target = row % 2 == 0 ? nibble : *target | nibble << 4;
            }
            else
            {
                std::memcpy(target, source, BITS / 8);
            }
        }
    }
}

void TransposeMarks(Instruction &op, const Square &square, uint8_t *to, size_t toPitch, const uint8_t *from,
                    size_t fromPitch)
{
    const uint32_t perRow = BLOCK_BYTES * 8 / square.bits, bytes = CeilDiv(square.bits, 8);
    for (uint32_t row = 0; row < square.side; ++row)
    {
        for (uint32_t left = 0; left < square.side; left += perRow)
        {
            if (op.Defined(from + square.Offset(row, left, fromPitch), BLOCK_BYTES))
            {
                continue;
            }
            for (uint32_t column = left; column < left + perRow; ++column)
            {
                if (!op.Defined(from + square.Offset(row, column, fromPitch), bytes))
                {
                    op.Undefine(to + square.Offset(column, row, toPitch), bytes);
                }
            }
        }
    }
}

void Transpose(Instruction &op, const Square &square, uint8_t *to, size_t toPitch, const uint8_t *from,
               size_t fromPitch)
{
    switch (square.bits)
    {
        case 4:
            TransposeElements<4>(to, toPitch, from, fromPitch);
            break;
        case 8:
            TransposeElements<8>(to, toPitch, from, fromPitch);
            break;
        case 16:
            Transpose16x16(to, from);
            break;
        default:
            TransposeElements<32>(to, toPitch, from, fromPitch);
    }
    for (uint32_t i = 0; !op.AllDefined() && i < square.Fractals(); ++i)
    {
        if (!op.Defined(from + i * fromPitch, FRACTAL_BYTES))
        {
            return TransposeMarks(op, square, to, toPitch, from, fromPitch);
        }
    }
}

/// Checks the route, and gives the pipe that serves it.
pipe_t RoutePipe(const char *name, const Operand &dst, const Operand &src, bool transposes)
{
    RequireRange(name, "the element size in bits", src.bits, 4, 32);
    if (src.memory == Memory::GM && !transposes)
    {
        RequireMemory(name, "the target", dst,
                      {Memory::L1, OnAscend950() ? Memory::L1 : Memory::L0A, OnAscend950() ? Memory::L1 : Memory::L0B});
        return PIPE_MTE2;
    }
    RequireMemory(name, "the source", src, {Memory::L1});
    RequireMemory(name, "the target", dst, {Memory::L0A, Memory::L0B});
    return PIPE_MTE1;
}

void RequireAscending(const char *name, uint8_t addressMode)
{
    if (addressMode != 0)
    {
        Gap("%s with addrMode 1", name);
    }
}

}  // namespace

void LoadFractals(const Operand &dst, const Operand &src, const AscendC::LoadData2DParams &p)
{
    if (!OnCubeCore())
    {
        return;
    }
    if (OnAscend950())
    {
        Gap("LoadData with LoadData2DParams on Ascend950");
    }
    RequireAscending("LoadData", p.addrMode);
    if (p.ifTranspose && src.bits != 16)
    {
        Fault("LoadData: ifTranspose needs 16-bit elements, not %s; use LoadDataWithTranspose", TypeName(src));
    }
    const size_t srcStep = p.srcStride * FRACTAL_BYTES, dstStep = (p.dstGap + 1) * FRACTAL_BYTES;
    Instruction op("LoadData", RoutePipe("LoadData", dst, src, p.ifTranspose), src.type);
    const uint8_t *from = op.Read(Runs(src, p.startIndex * FRACTAL_BYTES, FRACTAL_BYTES, p.repeatTimes, srcStep),
                                  AlignmentIn(src.memory));
    uint8_t *to = op.Write(Runs(dst, 0, FRACTAL_BYTES, p.repeatTimes, dstStep), AlignmentIn(dst.memory));
    if (op.Skipped()) return;
    const Square square(16);
    for (uint32_t i = 0; i < p.repeatTimes; ++i)
    {
        if (p.ifTranspose)
        {
            Transpose(op, square, to + i * dstStep, 0, from + i * srcStep, 0);
        }
        else
        {
            CopyBytes(op, to + i * dstStep, from + i * srcStep, FRACTAL_BYTES);
        }
    }
}

void LoadFractals(const Operand &dst, const Operand &src, const AscendC::LoadData2DParamsV2 &p)
{
    if (!OnCubeCore())
    {
        return;
    }
    if (!OnAscend950())
    {
        Fault("LoadData takes LoadData2DParamsV2 only on Ascend950");
    }
    if (p.srcStride < 0)
    {
        Gap("LoadData with a negative srcStride");
    }
    RequireRange("LoadData", "mStep", p.mStep, 0, 255);
    RequireRange("LoadData", "kStep", p.kStep, 0, 255);
    const size_t srcPitch = size_t{FRACTAL_BYTES} * p.srcStride, dstPitch = FRACTAL_BYTES * p.dstStride;
    const size_t start = p.kStartPosition * srcPitch + size_t{p.mStartPosition} * FRACTAL_BYTES;
    Instruction op("LoadData", RoutePipe("LoadData", dst, src, p.ifTranspose), src.type);
    const uint8_t *from =
        op.Read(Runs(src, start, p.mStep * FRACTAL_BYTES, p.kStep, srcPitch), AlignmentIn(src.memory));
    if (!p.ifTranspose)
    {
        uint8_t *to = op.Write(Runs(dst, 0, p.mStep * FRACTAL_BYTES, p.kStep, dstPitch), AlignmentIn(dst.memory));
        if (op.Skipped()) return;
        for (uint32_t k = 0; k < p.kStep; ++k)
        {
            CopyBytes(op, to + k * dstPitch, from + k * srcPitch, p.mStep * FRACTAL_BYTES);
        }
        return;
    }

    // A square is `high` fractals high and `wide` fractals wide, before and after.
    const Square square(src.bits);
    const uint32_t high = square.side / FRACTAL_ROWS, wide = square.Fractals() / high;
    if (p.mStep % high != 0 || p.kStep % wide != 0)
    {
        Fault("LoadData: to transpose %s, mStep must be a multiple of %u and kStep of %u, not %u and %u", TypeName(src),
              high, wide, p.mStep, p.kStep);
    }
    const uint32_t down = p.mStep / high, across = p.kStep / wide;
    uint8_t *to = op.Write(Runs(dst, 0, across * high * FRACTAL_BYTES, down * wide, dstPitch), FRACTAL_BYTES);
    if (op.Skipped()) return;
    for (uint32_t i = 0; i < down; ++i)
    {
        for (uint32_t j = 0; j < across; ++j)
        {
            Transpose(op, square, to + i * wide * dstPitch + j * high * FRACTAL_BYTES,
                      wide > 1 ? dstPitch : FRACTAL_BYTES, from + j * wide * srcPitch + i * high * FRACTAL_BYTES,
                      wide > 1 ? srcPitch : FRACTAL_BYTES);
        }
    }
}

void LoadSquares(const Operand &dst, const Operand &src, const AscendC::LoadData2dTransposeParams &p)
{
    constexpr const char *NAME = "LoadDataWithTranspose";
    if (!OnCubeCore())
    {
        return;
    }
    RequireAscending(NAME, p.addrMode);
    if (OnAscend950() || src.bits == 4)
    {
        RequireMemory(NAME, "the target", dst, {Memory::L0B});
    }
    Instruction op(NAME, RoutePipe(NAME, dst, src, true), src.type);
    const Square square(src.bits);
    const size_t squareBytes = square.Fractals() * FRACTAL_BYTES, srcStep = p.srcStride * squareBytes;
    const size_t dstStep = (p.dstGap + 1) * FRACTAL_BYTES, dstPitch = (p.dstFracGap + 1) * FRACTAL_BYTES;
    const uint8_t *from =
        op.Read(Runs(src, p.startIndex * squareBytes, squareBytes, p.repeatTimes, srcStep), BLOCK_BYTES);
    uint8_t *to = op.Write(Repeated(Runs(dst, 0, FRACTAL_BYTES, square.Fractals(), dstPitch), p.repeatTimes, dstStep),
                           FRACTAL_BYTES);
    if (op.Skipped()) return;
    for (uint32_t i = 0; i < p.repeatTimes; ++i)
    {
        Transpose(op, square, to + i * dstStep, dstPitch, from + i * srcStep, FRACTAL_BYTES);
    }
}

void LoadMxScales(const Operand &matrix, const Operand &scales, const AscendC::LoadData2DMxParams &p)
{
    if (!OnCubeCore())
    {
        return;
    }
    RequireType("LoadData with MX scales", matrix, FP8 | FP4);
    RequireMemory("LoadData", "the MX scales", scales, {Memory::L1});
    RequireMemory("LoadData", "the target", matrix, {Memory::L0A, Memory::L0B});
    const size_t bytes = p.yStep * BLOCK_BYTES, srcStep = p.srcStride * BLOCK_BYTES,
                 dstStep = p.dstStride * BLOCK_BYTES;
    const size_t start = p.xStartPosition * srcStep + p.yStartPosition * BLOCK_BYTES;
    Instruction op("LoadData (MX scales)", PIPE_MTE1, scales.type);
    const uint8_t *from = op.Read(Runs(scales, start, bytes, p.xStep, srcStep), BLOCK_BYTES);
    uint8_t *to = op.Write(Runs(MxScalesOf(matrix), 0, bytes, p.xStep, dstStep), BLOCK_BYTES);
    if (op.Skipped()) return;
    for (uint32_t x = 0; x < p.xStep && bytes > 0; ++x)
    {
        CopyBytes(op, to + x * dstStep, from + x * srcStep, bytes);
    }
}

void FillBlocks(const Operand &dst, const Bursts &bursts, uint64_t value)
{
    if (!OnCubeCore())
    {
        return;
    }
    RequireType("Fill", dst, REALS | BFLOAT | INTS_16 | INTS_32);
    if (OnAscend950() || dst.memory == Memory::L1)
    {
        RequireMemory("Fill", "the target", dst, {Memory::L1});
    }
    else
    {
        RequireMemory("Fill", "the target", dst, {Memory::L0A, Memory::L0B});
    }
    RequireRange("Fill", "repeatTimes", bursts.count, 0, 32767);
    RequireRange("Fill", "blockNum", bursts.length, 0, 32767);
    RequireRange("Fill", "dstGap", bursts.dstGap, 0, 32767);
    const size_t unit = AlignmentIn(dst.memory), bytes = bursts.length * unit, step = bytes + bursts.dstGap * unit;
    Instruction op("Fill", dst.memory == Memory::L1 ? PIPE_MTE2 : PIPE_MTE1);
    uint8_t *to = op.Write(Runs(dst, 0, bytes, bursts.count, step), unit);
    if (op.Skipped()) return;
    for (int64_t i = 0; i < bursts.count; ++i)
    {
        FillBytes(to + i * step, bytes, &value, dst.bits / 8);
    }
}

}  // namespace coc::sim::isa
