#include <bitset>

#include "ascendc/cube.h"
#include "product.h"

namespace coc::sim::isa
{
namespace
{

constexpr uint32_t MAX_SIDE = 4095;
constexpr uint32_t C_ELEMENT_BYTES = 4;
constexpr uint32_t C_ROW_BYTES = FRACTAL_ROWS * C_ELEMENT_BYTES;

void CheckOperands(const Operand &c, const Operand &a, const Operand &b, const Operand *bias, bool scaled)
{
    RequireMemory("Mmad", "C", c, {Memory::L0C});
    RequireMemory("Mmad", "A", a, {Memory::L0A});
    RequireMemory("Mmad", "B", b, {Memory::L0B});
    constexpr Types COMMON = REALS | BFLOAT | TypesOf(Scalar::INT8);
    if (OnAscend950())
    {
        RequireType(scaled ? "MmadMx" : "Mmad", a, scaled ? FP8 | FP4 : COMMON | FP8 | TypesOf(Scalar::HIFLOAT8));
    }
    else if (a.bits != 4 || a.type != Scalar::OTHER)
    {
        RequireType("Mmad", a, COMMON);
    }
    const Scalar sum = IsReal(a.type) || IsSmallFloat(a.type) ? Scalar::FLOAT : Scalar::INT32;
    // The two formats of FP8 mix, and so do those of FP4.
    const Types both = TypesOf(a.type, b.type);
    const bool match = b.type == a.type || both == FP8 || both == FP4;
    if (!match || c.type != sum || (bias && bias->type != sum))
    {
        Fault("Mmad: with %s in A, B must be the same, and C and the bias must be %s", TypeName(a), NameOf(sum));
    }
    if (bias && bias->memory != Memory::BIAS)
    {
        Gap("Mmad with a bias in %s", NameOf(bias->memory));
    }
}

using RowSet = std::bitset<MAX_SIDE + 1>;

/// The rows that have an uninitialised MX scale.
RowSet StaleScales(const Instruction &op, const uint8_t *fractal, uint32_t rows, uint32_t depth)
{
    RowSet stale;
    for (uint32_t top = 0; top < rows; top += FRACTAL_ROWS)
    {
        for (uint32_t k = 0; k < depth; k += MX_DEPTH, fractal += BLOCK_BYTES)
        {
            const bool whole = op.Defined(fractal, BLOCK_BYTES);
            for (uint32_t row = 0; !whole && row < FRACTAL_ROWS; ++row)
            {
                stale[top + row] = stale[top + row] || !op.Defined(fractal + 2 * row, 2);
            }
        }
    }
    return stale;
}

/// The rows that have an uninitialised element or scale among their first `depth`.
RowSet StaleRows(const Instruction &op, const FractalMatrix &matrix, uint32_t rows, uint32_t depth, uint32_t bits)
{
    const uint32_t kBytes = CeilDiv(depth * bits, 8);
    RowSet stale = matrix.scales ? StaleScales(op, matrix.scales, rows, depth) : RowSet{};
    for (uint32_t top = 0; top < rows; top += FRACTAL_ROWS)
    {
        for (uint32_t k = 0; k < kBytes; k += BLOCK_BYTES)
        {
            const uint8_t *fractal =
                matrix.data + top / FRACTAL_ROWS * matrix.rowPitch + k / BLOCK_BYTES * matrix.kPitch;
            if (op.Defined(fractal, FRACTAL_BYTES))
            {
                continue;
            }
            for (uint32_t row = 0; row < FRACTAL_ROWS; ++row)
            {
                if (!op.Defined(fractal + row * BLOCK_BYTES, min(BLOCK_BYTES, kBytes - k)))
                {
                    stale.set(top + row);
                }
            }
        }
    }
    return stale;
}

/// Ragged tiles multiply stale rows as a matter of course. Each spoils one row or column of C, which nobody stores.
void MarkStaleResults(Instruction &op, const Product &p, uint32_t bits, const uint8_t *bias)
{
    const uint32_t rows = RoundUp(p.m, FRACTAL_ROWS);
    const RowSet staleRows = StaleRows(op, p.a, rows, p.k, bits);
    RowSet staleColumns = StaleRows(op, p.b, p.n, p.k, bits);
    for (uint32_t column = 0; column < RoundUp(p.n, FRACTAL_ROWS); ++column)
    {
        if (bias && (column >= p.n || !op.Defined(bias + column * C_ELEMENT_BYTES, C_ELEMENT_BYTES)))
        {
            staleColumns.set(column);
        }
    }
    const bool anyStaleRow = staleRows.any();
    for (uint32_t left = 0; left < p.n; left += FRACTAL_ROWS)
    {
        uint8_t *strip = p.c + left * rows * C_ELEMENT_BYTES;
        if (p.accumulate && !bias)
        {
            op.Carry(strip, strip, rows * C_ROW_BYTES);
        }
        for (uint32_t row = 0; anyStaleRow && row < rows; ++row)
        {
            if (staleRows[row])
            {
                op.Undefine(strip + row * C_ROW_BYTES, C_ROW_BYTES);
            }
        }
        for (uint32_t first = 0, end = 0; first < FRACTAL_ROWS; first = ++end)
        {
            while (end < FRACTAL_ROWS && staleColumns[left + end])
            {
                ++end;
            }
            for (uint32_t row = 0; first < end && row < rows; ++row)
            {
                op.Undefine(strip + row * C_ROW_BYTES + first * C_ELEMENT_BYTES, (end - first) * C_ELEMENT_BYTES);
            }
        }
    }
}

void StartFromBias(const Product &p, const uint8_t *bias)
{
    const uint32_t rows = RoundUp(p.m, FRACTAL_ROWS);
    for (uint32_t left = 0; left < p.n; left += FRACTAL_ROWS)
    {
        for (uint32_t row = 0; row < rows; ++row)
        {
            std::memcpy(p.c + left * rows * C_ELEMENT_BYTES + row * C_ROW_BYTES, bias + left * C_ELEMENT_BYTES,
                        min(FRACTAL_ROWS, p.n - left) * C_ELEMENT_BYTES);
        }
    }
}

}  // namespace

void Mmad(const Operand &c, const Operand &a, const Operand &b, const Operand *bias, const AscendC::MmadParams &params,
          bool scaled)
{
    if (!OnCubeCore())
    {
        return;
    }
    CheckOperands(c, a, b, bias, scaled);
    const uint32_t m = params.m, n = params.n, k = params.k;
    RequireRange("Mmad", "m", m, 0, MAX_SIDE);
    RequireRange("Mmad", "n", n, 0, MAX_SIDE);
    RequireRange("Mmad", "k", k, 0, MAX_SIDE);
    if (m == 0 || n == 0 || k == 0)
    {
        return;
    }
    if (scaled && k % MX_DEPTH != 0)
    {
        Fault("Mmad: k is %u, and with MX scales it must be a multiple of %u", k, MX_DEPTH);
    }
    if (params.isBias || (params.cmatrixSource && !bias))
    {
        Gap("Mmad with isBias, or with cmatrixSource and no bias tensor");
    }
    if (m == 1 && !(OnAscend950() && params.disableGemv))
    {
        Gap("Mmad in GEMV mode (m is 1)");
    }

    const uint32_t mFractals = CeilDiv(m, FRACTAL_ROWS), nFractals = CeilDiv(n, FRACTAL_ROWS);
    const uint32_t kFractals = CeilDiv(k * a.bits, BLOCK_BYTES * 8);
    Product product{{}, {}, nullptr, m, n, k, bias || !params.cmatrixInitVal};
    // A's fractals go along K first on Atlas A2 (zZ), and along M first on Ascend950 (zN).
    const uint32_t aRowFractals = params.kDirectionAlign && a.bits == 32 ? RoundUp(kFractals, 2) : kFractals;
    product.a.rowPitch = (OnAscend950() ? 1 : aRowFractals) * FRACTAL_BYTES;
    product.a.kPitch = (OnAscend950() ? mFractals : 1) * FRACTAL_BYTES;
    product.a.type = a.type;
    product.b = {nullptr, FRACTAL_BYTES, nFractals * FRACTAL_BYTES, b.type, nullptr};

    Instruction op("Mmad", PIPE_M);
    op.UnitFlag(params.unitFlag);
    // The cube multiplies one pair of fractals in a cycle, and takes two for fp32.
    op.CountMmad(m, n, k, mFractals * nFractals * kFractals * (a.bits == 32 ? 2 : 1));
    if (op.Skipped()) return;
    const uint32_t aFractals = mFractals * (OnAscend950() ? kFractals : aRowFractals);
    product.a.data = op.Read(Runs(a, 0, aFractals * FRACTAL_BYTES), FRACTAL_BYTES);
    product.b.data = op.Read(Runs(b, 0, nFractals * kFractals * FRACTAL_BYTES), FRACTAL_BYTES);
    if (scaled)
    {
        // Their alignment is what makes FP8 start at a multiple of two fractals.
        const uint32_t bytes = k / MX_DEPTH * BLOCK_BYTES, alignment = BLOCK_BYTES * a.bits / 4;
        product.a.scales = op.Read(Runs(MxScalesOf(a), 0, mFractals * bytes), alignment);
        product.b.scales = op.Read(Runs(MxScalesOf(b), 0, nFractals * bytes), alignment);
    }
    const uint8_t *biasRow = bias ? op.Read(Runs(*bias, 0, n * C_ELEMENT_BYTES), C_ROW_BYTES) : nullptr;
    constexpr uint32_t C_FRACTAL_BYTES = FRACTAL_ROWS * C_ROW_BYTES;
    const Extent result = Runs(c, 0, mFractals * nFractals * C_FRACTAL_BYTES);
    product.c = product.accumulate && !bias ? op.Update(result, C_FRACTAL_BYTES) : op.Write(result, C_FRACTAL_BYTES);

    if (biasRow)
    {
        StartFromBias(product, biasRow);
    }
    Multiply(product);
    if (!op.AllDefined())
    {
        MarkStaleResults(op, product, a.bits, biasRow);
    }
}

}  // namespace coc::sim::isa
