#include "ascendc/fixpipe.h"

#include "numbers.h"
#include "simd.h"
#include "support.h"

namespace coc::sim::isa
{
namespace
{

using AscendC::CO2Layout;

constexpr uint32_t COLUMNS = 16;
constexpr uint32_t SOURCE_BITS = 32;
constexpr uint32_t ROW_BYTES = COLUMNS * SOURCE_BITS / 8;

enum class Scaling
{
    NONE,
    PER_TENSOR,
    PER_COLUMN
};

struct Conversion
{
    QuantMode_t mode;
    Scalar from, to;
    Scaling scaling;
    bool onAtlasA2;
};

constexpr Conversion CONVERSIONS[] = {
    {NoQuant, Scalar::FLOAT, Scalar::FLOAT, Scaling::NONE, true},
    {NoQuant, Scalar::INT32, Scalar::INT32, Scaling::NONE, true},
    {F322F16, Scalar::FLOAT, Scalar::HALF, Scaling::NONE, true},
    {F322BF16, Scalar::FLOAT, Scalar::BFLOAT16, Scaling::NONE, true},
    {DEQF16, Scalar::INT32, Scalar::HALF, Scaling::PER_TENSOR, true},
    {VDEQF16, Scalar::INT32, Scalar::HALF, Scaling::PER_COLUMN, true},
    {QS322BF16_PRE, Scalar::INT32, Scalar::BFLOAT16, Scaling::PER_TENSOR, false},
    {VQS322BF16_PRE, Scalar::INT32, Scalar::BFLOAT16, Scaling::PER_COLUMN, false},
    {QF322F16_PRE, Scalar::FLOAT, Scalar::HALF, Scaling::PER_TENSOR, false},
    {VQF322F16_PRE, Scalar::FLOAT, Scalar::HALF, Scaling::PER_COLUMN, false},
    {QF322BF16_PRE, Scalar::FLOAT, Scalar::BFLOAT16, Scaling::PER_TENSOR, false},
    {VQF322BF16_PRE, Scalar::FLOAT, Scalar::BFLOAT16, Scaling::PER_COLUMN, false},
    {QF322F32_PRE, Scalar::FLOAT, Scalar::FLOAT, Scaling::PER_TENSOR, false},
    {VQF322F32_PRE, Scalar::FLOAT, Scalar::FLOAT, Scaling::PER_COLUMN, false},
};

const Conversion &FindConversion(const Operand &dst, const Operand &src, QuantMode_t mode)
{
    if (dst.bits <= 8)
    {
        Gap("Fixpipe to %s", TypeName(dst));
    }
    for (const Conversion &row : CONVERSIONS)
    {
        if (row.mode == mode && row.from == src.type && row.to == dst.type && (row.onAtlasA2 || OnAscend950()))
        {
            return row;
        }
    }
    Fault("Fixpipe: this quantPre does not convert %s to %s on %s", TypeName(src), TypeName(dst), ArchName());
}

/// A scale is a float in the low word, of which the hardware keeps 10 bits of mantissa.
float ScaleIn(uint64_t word) { return __builtin_bit_cast(float, static_cast<uint32_t>(word) & 0xffffe000); }

/// Converts the first `count` of the 16 elements of one row.
void ConvertRow(uint8_t *to, const uint8_t *from, uint32_t count, const Conversion &conversion, const float *scales,
                bool relu)
{
    if (conversion.to == Scalar::INT32)
    {
        for (uint32_t i = 0; i < count; ++i)
        {
            const int32_t value = Load<int32_t>(from + i * sizeof(int32_t));
            Store(to + i * sizeof(int32_t), relu ? max(value, 0) : value);
        }
        return;
    }
    float values[COLUMNS];
    Widen(values, from, conversion.from, COLUMNS);
    for (uint32_t i = 0; i < COLUMNS; ++i)
    {
        values[i] = (relu ? Larger(values[i], 0.0f) : values[i]) * scales[i];
    }
    Narrow(to, values, conversion.to, count);
}

/// Where results go, in bytes.
struct Target
{
    uint64_t rowStep, stripStep, matrixStep;
};

void Check(const Operand &dst, const Operand &src, CO2Layout layout, const FixpipeTile &tile)
{
    RequireMemory("Fixpipe", "the source", src, {Memory::L0C});
    RequireMemory("Fixpipe", "the target", dst, {Memory::GM, Memory::L1, OnAscend950() ? Memory::UB : Memory::L1});
    if (layout == CO2Layout::COLUMN_MAJOR || tile.isChannelSplit || (layout == CO2Layout::NZ && OnAscend950()))
    {
        Gap("Fixpipe to column-major data, with channel split, or to NZ on Ascend950");
    }
    const bool toRows = layout == CO2Layout::ROW_MAJOR;
    RequireRange("Fixpipe", "nSize", tile.nSize, 0, 4095);
    RequireRange("Fixpipe", "mSize", tile.mSize, 0, toRows && !OnAscend950() ? 8192 : UINT16_MAX);
    RequireRange("Fixpipe", "dstStride", tile.dstStride, 1, UINT32_MAX);
    if (!toRows && tile.nSize % COLUMNS != 0)
    {
        Fault("Fixpipe: nSize is %u, but NZ output needs a multiple of 16", tile.nSize);
    }
    RequireRange("Fixpipe", "dualDstCtl", tile.dualDstCtl, 0, dst.memory == Memory::UB ? 2 : 0);
    if (dst.memory == Memory::UB && tile.nSize * dst.bits / 8 % BLOCK_BYTES != 0)
    {
        Fault("Fixpipe: nSize is %u, but a row in UB must be a multiple of 32 bytes", tile.nSize);
    }
    if ((tile.dualDstCtl == 1 && tile.mSize % 2 != 0) || (tile.dualDstCtl == 2 && tile.nSize % (2 * COLUMNS) != 0))
    {
        Fault(
            "Fixpipe: two vector cores cannot share %u x %u; dualDstCtl 1 needs an even mSize, and 2 an nSize that is "
            "a multiple of 32",
            tile.mSize, tile.nSize);
    }
    if (tile.dualDstCtl != 0 && (tile.quantPre != NoQuant || tile.reluEn))
    {
        Fault("Fixpipe: dualDstCtl takes neither quantPre nor reluEn");
    }
}

/// To GM, to L1, or to the UB of one vector core.
void MoveTile(const Operand &dst, const Operand &src, CO2Layout layout, const FixpipeTile &tile,
              const FixpipeBatch &batch, const Operand &scales)
{
    const bool toRows = layout == CO2Layout::ROW_MAJOR;
    const uint32_t matrices = toRows ? batch.ndNum : 1;
    const Conversion &conversion = FindConversion(dst, src, tile.quantPre);
    const uint64_t size = dst.bits / 8, strips = CeilDiv(tile.nSize, COLUMNS),
                   srcStripStep = tile.srcStride * ROW_BYTES;
    const uint64_t srcMatrixStep = batch.srcNdStride * (OnAscend950() ? ROW_BYTES : FRACTAL_ROWS * ROW_BYTES);
    const Target steps = toRows ? Target{tile.dstStride * size, COLUMNS * size, batch.dstNdStride * size}
                                : Target{COLUMNS * size, uint64_t{tile.dstStride} * BLOCK_BYTES, 0};

    Instruction op("Fixpipe", PIPE_FIX, dst.type);
    op.UnitFlag(tile.unitFlag);
    const uint8_t *source = op.Read(
        Repeated(Runs(src, 0, tile.mSize * ROW_BYTES, strips, srcStripStep), matrices, srcMatrixStep), ROW_BYTES);
    const uint8_t *words = nullptr;
    if (conversion.scaling == Scaling::PER_COLUMN)
    {
        if (scales.memory != Memory::FIXPIPE && scales.memory != Memory::L1)
        {
            Fault("Fixpipe: this quantPre needs a tensor of scales, as an argument or from SetFixPipeConfig");
        }
        words = op.Read(Runs(scales, 0, tile.nSize * sizeof(uint64_t)), BLOCK_BYTES);
    }
    Extent written =
        toRows ? Repeated(Runs(dst, 0, tile.nSize * size, tile.mSize, steps.rowStep), matrices, steps.matrixStep)
               : Runs(dst, 0, tile.mSize * steps.rowStep, strips, steps.stripStep);
    written.subBlock = tile.subBlockId;
    uint8_t *target = op.Write(written, toRows && dst.memory != Memory::UB ? 1 : BLOCK_BYTES);
    if (op.Skipped()) return;
    const AtomicMode atomic = dst.memory == Memory::GM ? CurrentAtomicMode() : AtomicMode{};

    for (uint64_t part = 0; part < matrices * strips; ++part)
    {
        const uint64_t matrix = part / strips, strip = part % strips;
        const uint32_t count = min(COLUMNS, tile.nSize - strip * COLUMNS);
        const uint8_t *stripWords = words ? words + strip * COLUMNS * sizeof(uint64_t) : nullptr;
        float factors[COLUMNS] = {};
        for (uint32_t i = 0; i < count; ++i)
        {
            factors[i] = conversion.scaling == Scaling::NONE
                             ? 1.0f
                             : ScaleIn(words ? Load<uint64_t>(stripWords + i * sizeof(uint64_t)) : tile.deqScalar);
        }
        const uint8_t *from = source + matrix * srcMatrixStep + strip * srcStripStep;
        uint8_t *to = target + matrix * steps.matrixStep + strip * steps.stripStep;
        for (uint32_t row = 0; row < tile.mSize; ++row, from += ROW_BYTES, to += steps.rowStep)
        {
            uint8_t update[ROW_BYTES];
            ConvertRow(atomic.op == AtomicOp::NONE ? to : update, from, count, conversion, factors, tile.reluEn);
            if (atomic.op != AtomicOp::NONE)
            {
                Accumulate(op, atomic, to, update, count * size);
            }
            Derive(op, to, dst.bits, from, SOURCE_BITS, count);
            if (words)
            {
                Derive(op, to, dst.bits, stripWords, 64, count);
            }
        }
    }
}

}  // namespace

FixpipeRegisters &CurrentFixpipeRegisters() { return CoreLocal<FixpipeRegisters>(); }

void Fixpipe(const Operand &dst, const Operand &src, CO2Layout layout, const FixpipeTile &tile,
             const FixpipeBatch &batch, const Operand &scales)
{
    if (!OnCubeCore() || tile.mSize == 0 || tile.nSize == 0 || (layout == CO2Layout::ROW_MAJOR && batch.ndNum == 0))
    {
        return;
    }
    Check(dst, src, layout, tile);
    if (tile.dualDstCtl == 0)
    {
        return MoveTile(dst, src, layout, tile, batch, scales);
    }
    const bool byRows = tile.dualDstCtl == 1;
    FixpipeTile share = tile;
    (byRows ? share.mSize : share.nSize) /= 2;
    Operand rest = src;
    rest.address += (byRows ? share.mSize : share.nSize / COLUMNS * tile.srcStride) * ROW_BYTES;
    for (bool second : {false, true})
    {
        share.subBlockId = second;
        MoveTile(dst, second ? rest : src, layout, share, batch, scales);
    }
}

}  // namespace coc::sim::isa
