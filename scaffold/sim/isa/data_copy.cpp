// The DMA engines: DataCopy in its block and ND-to-NZ forms, and DataCopyPad.
#include "ascendc/data_copy.h"

#include "numbers.h"
#include "support.h"

namespace coc::sim::isa
{
namespace
{

constexpr int64_t MAX_BURSTS = 4095;

struct Route
{
    Memory from, to;
    pipe_t pipe;
    bool onCube;
};

constexpr Route ROUTES[] = {
    {Memory::GM, Memory::UB, PIPE_MTE2, false},    {Memory::UB, Memory::GM, PIPE_MTE3, false},
    {Memory::UB, Memory::UB, PIPE_V, false},       {Memory::GM, Memory::L1, PIPE_MTE2, true},
    {Memory::L1, Memory::GM, PIPE_MTE3, true},     {Memory::L1, Memory::BIAS, PIPE_MTE1, true},
    {Memory::L1, Memory::FIXPIPE, PIPE_FIX, true},
};

/// Null on the kind of core that lacks the route, where Ascend C compiles the call to nothing.
const Route *FindRoute(const char *name, const Operand &dst, const Operand &src)
{
    for (const Route &route : ROUTES)
    {
        if (route.from == src.memory && route.to == dst.memory)
        {
            return route.onCube == OnCubeCore() ? &route : nullptr;
        }
    }
    if (src.memory == Memory::COUNT || dst.memory == Memory::COUNT)
    {
        Fault("%s: a LocalTensor has no buffer", name);
    }
    Gap("%s from %s to %s", name, NameOf(src.memory), NameOf(dst.memory));
}

/// The unit of a DataCopy's length.
uint32_t BurstUnit(Memory target)
{
    const uint32_t unit = target == Memory::BIAS ? 64 : target == Memory::FIXPIPE ? 128 : 0;
    return unit == 0 ? BLOCK_BYTES : OnAscend950() ? unit / 2 : unit;
}

/// `count` rows of `bytes`, which start `srcStep` and `dstStep` apart.
void MoveRows(const char *name, pipe_t pipe, const Operand &dst, const Operand &src, uint64_t count, uint64_t bytes,
              uint64_t dstStep, uint64_t srcStep)
{
    Instruction op(name, pipe, src.type);
    const uint8_t *from = op.Read(Runs(src, 0, bytes, count, srcStep), AlignmentIn(src.memory));
    uint8_t *to = op.Write(Runs(dst, 0, bytes, count, dstStep), AlignmentIn(dst.memory));
    if (op.Skipped()) return;
    const AtomicMode mode = dst.memory == Memory::GM ? CurrentAtomicMode() : AtomicMode{};
    for (uint64_t row = 0; row < count && bytes > 0; ++row, to += dstStep, from += srcStep)
    {
        if (mode.op == AtomicOp::NONE)
        {
            CopyBytes(op, to, from, bytes);
            continue;
        }
        const uint32_t size = SizeOf(mode.type);
        Accumulate(op, mode, to, from, bytes);
        Derive(op, to, size * 8, from, size * 8, bytes / size);
    }
}

void WidenIntoBiasTable(const Operand &dst, const Operand &src, const Bursts &bursts)
{
    RequireMemory("DataCopy", "a target of another type", dst, {Memory::BIAS});
    RequireType("DataCopy to the bias table", src, TypesOf(Scalar::HALF) | (OnAscend950() ? BFLOAT : 0));
    RequireType("DataCopy to the bias table", dst, TypesOf(Scalar::FLOAT));
    if (bursts.count != 1)
    {
        Gap("DataCopy that widens several blocks into the bias table");
    }
    const uint64_t count = bursts.length * BurstUnit(Memory::BIAS) / sizeof(half);
    Instruction op("DataCopy", PIPE_MTE1);
    const uint8_t *from = op.Read(Runs(src, 0, count * sizeof(half)), BLOCK_BYTES);
    uint8_t *to = op.Write(Runs(dst, 0, count * sizeof(float)), AlignmentIn(Memory::BIAS));
    if (op.Skipped()) return;
    Widen(reinterpret_cast<float *>(to), from, src.type, count);
    Derive(op, to, dst.bits, from, src.bits, count);
}

/// Null if there is nothing to do on this core.
const Route *CheckPadded(const Operand &dst, const Operand &src, const Bursts &bursts)
{
    constexpr const char *NAME = "DataCopyPad";
    const Route *route = FindRoute(NAME, dst, src);
    if (!route)
    {
        return nullptr;
    }
    if (route->onCube && !OnAscend950())
    {
        Fault("DataCopyPad cannot copy from %s to %s on Atlas A2", NameOf(src.memory), NameOf(dst.memory));
    }
    RequireRange(NAME, "blockCount", bursts.count, 0, OnAscend950() ? UINT16_MAX : MAX_BURSTS);
    RequireRange(NAME, "blockLen", bursts.length, 0, (1 << 21) - 1);
    if (bursts.length * 8 % src.bits != 0)
    {
        Fault("DataCopyPad: blockLen is %ld bytes, which is not a whole number of %s", bursts.length, TypeName(src));
    }
    if (OnAscend950() && bursts.count > 1)
    {
        constexpr int64_t MAX_IN_GM = (int64_t{1} << 40) - 1;
        const bool inward = src.memory == Memory::GM;
        RequireRange(NAME, "srcStride", bursts.srcGap, inward ? -bursts.length : 0, inward ? MAX_IN_GM : UINT16_MAX);
        RequireRange(NAME, "dstStride", bursts.dstGap, 0, inward ? UINT16_MAX : MAX_IN_GM);
    }
    return bursts.count > 0 && bursts.length > 0 ? route : nullptr;
}

struct PadRegister
{
    bool isSet;
    uint64_t value;
};

bool CheckToFractals(const char *name, const Operand &dst, const Operand &src, const ToFractals &shape)
{
    if (src.memory != Memory::GM || dst.memory != Memory::L1)
    {
        Gap("%s from %s to %s", name, NameOf(src.memory), NameOf(dst.memory));
    }
    if (!OnCubeCore() || shape.matrices == 0 || shape.n == 0 || shape.d == 0)
    {
        return false;
    }
    RequireRange(name, "the number of matrices", shape.matrices, 0, MAX_BURSTS);
    RequireRange(name, "nValue", shape.n, 0, 16384);
    RequireRange(name, "dValue", shape.d, 0, (1 << 21) - 1);
    // A stride that is never taken may be anything.
    RequireRange(name, "srcDValue", shape.srcStride, shape.n > 1, (int64_t{1} << 40) - 1);
    RequireRange(name, "dstNzC0Stride", shape.dstC0Stride, shape.d * src.bits > BLOCK_BYTES * 8, 16384);
    RequireRange(name, "dstNzNStride", shape.dstNStride, shape.n > 1, 16384);
    return true;
}

/// The blocks that one matrix fills in L1.
Extent FractalBlocks(const Operand &dst, uint64_t offset, const ToFractals &shape, uint64_t columns)
{
    const uint64_t c0Step = shape.dstC0Stride * BLOCK_BYTES;
    if (shape.dstNStride == 1)
    {
        return Runs(dst, offset, shape.n * BLOCK_BYTES, columns, c0Step);
    }
    return Repeated(Runs(dst, offset, BLOCK_BYTES, shape.n, shape.dstNStride * BLOCK_BYTES), columns, c0Step);
}

/// Cuts each row of one matrix into blocks, and completes the last with zeros.
void SpreadRows(Instruction &op, uint8_t *target, const uint8_t *source, uint64_t rowBytes, uint64_t srcStep,
                const ToFractals &shape)
{
    // A row's blocks land a power of two apart, where they would evict each other from the host's cache. So this
    // works on a few rows at a time, and fetches the rows ahead, which are too far apart for the host to foresee.
    constexpr uint64_t GROUP = 8, AHEAD = 2 * GROUP;
    const uint64_t rows = shape.n, c0Step = shape.dstC0Stride * BLOCK_BYTES, nStep = shape.dstNStride * BLOCK_BYTES;
    for (uint64_t top = 0; top < rows; top += GROUP)
    {
        // Nearly all blocks are whole and initialised, and need no more than a plain copy.
        const uint64_t plain = op.AllDefined() && top + GROUP <= rows ? rowBytes / BLOCK_BYTES : 0;
        for (uint64_t block = 0; block < plain; ++block)
        {
#pragma unroll
            for (uint64_t row = top; row < top + GROUP; ++row)
            {
                const uint8_t *from = source + row * srcStep + block * BLOCK_BYTES;
                if (block % 2 == 0) __builtin_prefetch(from + AHEAD * srcStep, 0, 2);
                std::memcpy(target + row * nStep + block * c0Step, from, BLOCK_BYTES);
            }
        }
        for (uint64_t byte = plain * BLOCK_BYTES; byte < rowBytes; byte += BLOCK_BYTES)
        {
            const uint8_t *from = source + top * srcStep + byte;
            uint8_t *to = target + top * nStep + byte / BLOCK_BYTES * c0Step;
            for (uint64_t row = top; row < min(top + GROUP, rows); ++row, from += srcStep, to += nStep)
            {
                if (rowBytes - byte >= BLOCK_BYTES)
                {
                    CopyBytes(op, to, from, BLOCK_BYTES);
                    continue;
                }
                std::memset(to, 0, BLOCK_BYTES);
                CopyBytes(op, to, from, rowBytes - byte);
            }
        }
    }
}

}  // namespace

void CopyBlocks(const Operand &dst, const Operand &src, const Bursts &bursts)
{
    const Route *route = FindRoute("DataCopy", dst, src);
    if (!route)
    {
        return;
    }
    RequireRange("DataCopy", "blockCount", bursts.count, 0, MAX_BURSTS);
    if (dst.type != src.type)
    {
        return WidenIntoBiasTable(dst, src, bursts);
    }
    if (dst.memory == Memory::FIXPIPE && bursts.count > 1)
    {
        Gap("DataCopy of several blocks to the Fixpipe buffer");
    }
    const uint64_t unit = BurstUnit(dst.memory), bytes = bursts.length * unit;
    MoveRows("DataCopy", route->pipe, dst, src, bursts.count, bytes, bytes + bursts.dstGap * unit,
             bytes + bursts.srcGap * BLOCK_BYTES);
}

void CopyElements(const Operand &dst, const Operand &src, uint32_t count)
{
    // The hardware rounds down too: what does not fill a block is not copied.
    const int64_t length = uint64_t{count} * src.bits / 8 / BurstUnit(dst.memory);
    RequireRange("DataCopy", "the length in blocks", length, 0, UINT16_MAX);
    CopyBlocks(dst, src, {1, length, 0, 0});
}

void SetPadRegister(uint64_t value) { CoreLocal<PadRegister>() = {true, value}; }

void CopyInPadded(const Operand &dst, const Operand &src, const Bursts &bursts, const Padding &padding)
{
    const Route *route = CheckPadded(dst, src, bursts);
    if (!route)
    {
        return;
    }
    const uint32_t size = CeilDiv(src.bits, 8);
    RequireRange("DataCopyPad", "leftPadding in bytes", padding.left * size, 0, BLOCK_BYTES);
    RequireRange("DataCopyPad", "rightPadding in bytes", padding.right * size, 0, BLOCK_BYTES);
    const uint64_t left = padding.left * size, end = left + bursts.length;
    const uint64_t rowBytes = RoundUp(end + padding.right * size, BLOCK_BYTES);
    const uint64_t srcStep = bursts.length + bursts.srcGap, dstStep = rowBytes + bursts.dstGap * BLOCK_BYTES;
    const PadRegister pad = padding.hasValue ? PadRegister{true, padding.value} : CoreLocal<PadRegister>();
    const bool pads = padding.left > 0 || padding.right > 0;

    Instruction op("DataCopyPad", route->pipe, src.type);
    const uint8_t *from = op.Read(Runs(src, 0, bursts.length, bursts.count, srcStep));
    uint8_t *to = op.Write(Runs(dst, 0, rowBytes, bursts.count, dstStep), BLOCK_BYTES);
    if (op.Skipped()) return;
    for (int64_t row = 0; row < bursts.count; ++row, from += srcStep, to += dstStep)
    {
        CopyBytes(op, to + left, from, bursts.length);
        // Unasked, the hardware completes the last block with the row's first element.
        const void *filler = pads ? static_cast<const void *>(&pad.value) : from;
        FillBytes(to, left, filler, size);
        FillBytes(to + end, rowBytes - end, filler, size);
        if (pads && !pad.isSet)
        {
            op.Undefine(to, left);
            op.Undefine(to + end, rowBytes - end);
        }
    }
}

void CopyOutPadded(const Operand &dst, const Operand &src, const Bursts &bursts)
{
    if (const Route *route = CheckPadded(dst, src, bursts))
    {
        MoveRows("DataCopyPad", route->pipe, dst, src, bursts.count, bursts.length, bursts.length + bursts.dstGap,
                 RoundUp(bursts.length, BLOCK_BYTES) + bursts.srcGap * BLOCK_BYTES);
    }
}

void CopyNdToNz(const Operand &dst, const Operand &src, const ToFractals &shape)
{
    constexpr const char *NAME = "DataCopy (ND to NZ)";
    if (!CheckToFractals(NAME, dst, src, shape))
    {
        return;
    }
    // For 4-bit elements the parameters count bytes.
    const uint64_t size = CeilDiv(src.bits, 8), rowBytes = shape.d * size, srcStep = shape.srcStride * size;
    const uint64_t srcMatrix = shape.srcMatrixStride * size, dstMatrix = shape.dstMatrixStride * size;

    Instruction op(NAME, PIPE_MTE2, src.type);
    const uint8_t *source = op.Read(Repeated(Runs(src, 0, rowBytes, shape.n, srcStep), shape.matrices, srcMatrix));
    uint8_t *target = nullptr;
    for (int64_t matrix = shape.matrices - 1; matrix >= 0; --matrix)
    {
        target = op.Write(FractalBlocks(dst, matrix * dstMatrix, shape, CeilDiv(rowBytes, BLOCK_BYTES)), BLOCK_BYTES);
    }
    if (op.Skipped()) return;
    for (int64_t matrix = 0; matrix < shape.matrices; ++matrix)
    {
        SpreadRows(op, target + matrix * dstMatrix, source + matrix * srcMatrix, rowBytes, srcStep, shape);
    }
}

void CopyDnToNz(const Operand &dst, const Operand &src, const ToFractals &shape)
{
    constexpr const char *NAME = "DataCopy (DN to NZ)";
    if (!OnAscend950())
    {
        Fault("DataCopy takes Dn2NzParams only on Ascend950");
    }
    if (!CheckToFractals(NAME, dst, src, shape))
    {
        return;
    }
    const uint64_t size = CeilDiv(src.bits, 8), perBlock = BLOCK_BYTES / size, srcStep = shape.srcStride * size;
    const uint64_t columns = RoundUp(shape.d, perBlock);
    const uint64_t srcMatrix = shape.srcMatrixStride * size, dstMatrix = shape.dstMatrixStride * size;

    Instruction op(NAME, PIPE_MTE2, src.type);
    const uint8_t *source =
        op.Read(Repeated(Runs(src, 0, shape.n * size, shape.d, srcStep), shape.matrices, srcMatrix));
    uint8_t *target = nullptr;
    for (int64_t matrix = shape.matrices - 1; matrix >= 0; --matrix)
    {
        target = op.Write(FractalBlocks(dst, matrix * dstMatrix, shape, columns / perBlock), BLOCK_BYTES);
    }
    if (op.Skipped()) return;
    for (int64_t matrix = 0; matrix < shape.matrices; ++matrix)
    {
        for (uint64_t column = 0; column < columns; ++column)
        {
            const uint8_t *from = source + matrix * srcMatrix + column * srcStep;
            uint8_t *to = target + matrix * dstMatrix + column / perBlock * shape.dstC0Stride * BLOCK_BYTES +
                          column % perBlock * size;
            for (int64_t row = 0; row < shape.n; ++row, from += size, to += shape.dstNStride * BLOCK_BYTES)
            {
                if (column < static_cast<uint64_t>(shape.d))
                {
                    CopyBytes(op, to, from, size);
                }
                else
                {
                    std::memset(to, 0, size);
                }
            }
        }
    }
}

}  // namespace coc::sim::isa
