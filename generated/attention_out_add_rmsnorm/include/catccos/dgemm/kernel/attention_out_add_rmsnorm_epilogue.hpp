/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_EPILOGUE_HPP
#define CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_EPILOGUE_HPP

#include "catccos/catccos.hpp"
#include "catlass/arch/resource.hpp"

namespace Catccos::DGemm::Kernel
{

// The operator's float arguments.
struct AttentionOutAddRmsnormScalars
{
    float eps;
};

// Moves pieces of a block between memory and a UB buffer whose rows are COLUMNS long, and computes on such buffers.
template <uint32_t COLUMNS>
struct AttentionOutAddRmsnormPieces
{
    // Strides in UB are counted in blocks.
    static constexpr uint32_t BLOCK_BYTES = 32;
    // The floats that a vector instruction covers in each repeat.
    static constexpr uint32_t LANES = 64;
    static constexpr uint8_t ROW_BLOCKS = COLUMNS * sizeof(float) / BLOCK_BYTES;

    // Rows in a piece: about 4096 elements, in the groups of eight that Brcb works on, and one repeat each.
    static constexpr uint32_t FITTING_ROWS = 4096 / COLUMNS / 8 * 8;
    static constexpr uint32_t ROWS = FITTING_ROWS < 8 ? 8 : (FITTING_ROWS > 128 ? 128 : FITTING_ROWS);

    // `stride` is the distance between rows in memory, in elements.
    template <class Element>
    CATLASS_DEVICE static void Load(AscendC::LocalTensor<Element> const &to, AscendC::GlobalTensor<Element> const &from,
                                    uint32_t rows, uint32_t columns, uint32_t stride)
    {
        uint32_t bytes = columns * sizeof(Element);
        uint32_t gapInUb = rows > 1 ? (COLUMNS - columns) * sizeof(Element) / BLOCK_BYTES : 0;
        AscendC::DataCopyExtParams copy(rows, bytes, stride * sizeof(Element) - bytes, gapInUb, 0);
        AscendC::DataCopyPad(to, from, copy, AscendC::DataCopyPadExtParams<Element>(false, 0, 0, 0));
    }

    template <class Element>
    CATLASS_DEVICE static void Store(AscendC::GlobalTensor<Element> const &to,
                                     AscendC::LocalTensor<Element> const &from, uint32_t rows, uint32_t columns,
                                     uint32_t stride)
    {
        uint32_t bytes = columns * sizeof(Element);
        uint32_t gapInUb = (COLUMNS - columns) * sizeof(Element) / BLOCK_BYTES;
        AscendC::DataCopyExtParams copy(rows, bytes, gapInUb, stride * sizeof(Element) - bytes, 0);
        AscendC::DataCopyPad(to, from, copy);
    }

    // Mul with the same COLUMNS values on each row of `value`.
    CATLASS_DEVICE static void MulColumns(AscendC::LocalTensor<float> const &value,
                                          AscendC::LocalTensor<float> const &operand, uint32_t rows)
    {
        AscendC::BinaryRepeatParams strides(1, 1, 1, ROW_BLOCKS, ROW_BLOCKS, 0);
        for (uint32_t column = 0; column < COLUMNS; column += LANES)
        {
            uint64_t lanes = COLUMNS - column < LANES ? COLUMNS - column : LANES;
            AscendC::Mul(value[column], value[column], operand[column], lanes, rows, strides);
        }
    }

    // Multiplies each row of `value` by its own factor, of which `blocks` holds a block of eight copies.
    CATLASS_DEVICE static void MulRows(AscendC::LocalTensor<float> const &result,
                                       AscendC::LocalTensor<float> const &value,
                                       AscendC::LocalTensor<float> const &blocks, uint32_t rows)
    {
        AscendC::BinaryRepeatParams strides(1, 1, 0, ROW_BLOCKS, ROW_BLOCKS, 1);
        for (uint32_t column = 0; column < COLUMNS; column += LANES)
        {
            uint64_t lanes = COLUMNS - column < LANES ? COLUMNS - column : LANES;
            AscendC::Mul(result[column], value[column], blocks, lanes, rows, strides);
        }
    }

    // Takes the first `columns` values of each row into that row's LANES partial results, and leaves the padding out.
    CATLASS_DEVICE static void AddToLanes(AscendC::LocalTensor<float> const &partial,
                                          AscendC::LocalTensor<float> const &value, uint32_t rows, uint32_t columns)
    {
        constexpr uint8_t LANE_BLOCKS = LANES * sizeof(float) / BLOCK_BYTES;
        AscendC::BinaryRepeatParams strides(1, 1, 1, LANE_BLOCKS, LANE_BLOCKS, ROW_BLOCKS);
        for (uint32_t column = 0; column < columns; column += LANES)
        {
            uint64_t lanes = columns - column < LANES ? columns - column : LANES;
            // The instruction before this one wrote `value` or `partial`.
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Add(partial, partial, value[column], lanes, rows, strides);
        }
    }

    // Joins each row's partial results into one float.
    CATLASS_DEVICE static void SumOfLanes(AscendC::LocalTensor<float> const &result,
                                          AscendC::LocalTensor<float> const &partial, uint32_t rows)
    {
        constexpr int32_t LANE_BLOCKS = LANES * sizeof(float) / BLOCK_BYTES;
        AscendC::WholeReduceSum(result, partial, int32_t{LANES}, rows, 1, 1, LANE_BLOCKS);
    }
};

// Takes a band of whole rows from `source` to `result`, computing in fp32:
//   h = x + residual[row, column]
//   x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
// A row may be wider than UB, so rows go through it in pieces of ROWS x COLUMNS. Loading, computing and storing have
// buffers of their own, so the three overlap from one piece to the next.
template <class ArchTag, class ElementD>
class AttentionOutAddRmsnormEpilogue
{
    static constexpr uint32_t COLUMNS = 512;
    using Resource = Catlass::Arch::Resource<ArchTag>;
    using Pieces = AttentionOutAddRmsnormPieces<COLUMNS>;
    static constexpr uint32_t ROWS = Pieces::ROWS;

   public:
    // Each tensor starts at the band's first row. `width` is that of `source`.
    struct Operands
    {
        AscendC::GlobalTensor<ElementD> source;
        AscendC::GlobalTensor<ElementD> result;
        AscendC::GlobalTensor<ElementD> residual;
        AscendC::GlobalTensor<ElementD> gamma;
        AscendC::GlobalTensor<ElementD> h;
        AttentionOutAddRmsnormScalars scalars;
        uint32_t width;

        CATLASS_DEVICE Operands() {}
    };

    // The vector cores from `firstCore` on share the work.
    CATLASS_DEVICE explicit AttentionOutAddRmsnormEpilogue(Resource &resource, uint32_t firstCore = 0)
        : core(AscendC::GetBlockIdx() - firstCore),
          cores(AscendC::GetBlockNum() * AscendC::GetSubBlockNum() - firstCore)
    {
        // From the top of UB down, because CommBlock takes the bottom. The host class checks that the two fit.
        // Ascend C keeps the last 8 KiB as scratch, for instructions such as Select.
        uint32_t top = ArchTag::UB_SIZE - 8 * 1024;
        loaded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        value = Reserve<float>(resource, top, ROWS * COLUMNS);
        rounded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        rowLanes = Reserve<float>(resource, top, ROWS * 64);
        rowScratch = Reserve<float>(resource, top, ROWS);
        rowScratch2 = Reserve<float>(resource, top, ROWS);
        rowBlocks = Reserve<float>(resource, top, ROWS * 8);
        residualLoaded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        residual = Reserve<float>(resource, top, ROWS * COLUMNS);
        gammaLoaded = Reserve<ElementD>(resource, top, COLUMNS);
        gamma = Reserve<float>(resource, top, COLUMNS);
        hRounded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        // The buffers start out free.
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    CATLASS_DEVICE ~AttentionOutAddRmsnormEpilogue()
    {
        // Every flag that is set has to be waited for.
        AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    // Each of those cores calls this with the same bands, and takes its turns at ROWS rows of them. The turns go on
    // from band to band, so that small bands still load the cores evenly.
    CATLASS_DEVICE void operator()(Operands const &operands, uint32_t bandRows)
    {
        uint32_t turns = CeilDiv<ROWS>(bandRows);
        for (uint32_t turn = (core + cores - nextCore) % cores; turn < turns; turn += cores)
        {
            uint32_t row = turn * ROWS;
            Compute(operands, row, bandRows - row < ROWS ? bandRows - row : ROWS);
        }
        nextCore = (nextCore + turns) % cores;
    }

   private:
    // Each sweep along the rows computes its elements afresh; only the values of whole rows are kept between sweeps.
    // Vector instructions overlap, so a barrier stands before each one that touches what an earlier one does. Columns
    // past a ragged edge are computed too, on stale values, and are neither reduced nor stored.
    CATLASS_DEVICE void Compute(Operands const &operands, uint64_t row, uint32_t rows)
    {
        auto const &scalars = operands.scalars;
        uint32_t width = operands.width;
        uint32_t count = rows * COLUMNS;

        // x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
        AscendC::Duplicate(rowLanes, 0.0f, rows * Pieces::LANES);

        // A sweep along the rows for their sum.
        for (uint32_t column = 0; column < width; column += COLUMNS)
        {
            uint32_t columns = width - column < COLUMNS ? width - column : COLUMNS;
            // The last piece's inputs have been unpacked.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            Pieces::Load(loaded, operands.source[row * width + column], rows, columns, width);
            Pieces::Load(residualLoaded, operands.residual[row * width + column], rows, columns, width);
            // This piece's inputs have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            // The last piece may still be using `value`.
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(value, loaded, AscendC::RoundMode::CAST_NONE, count);
            AscendC::Cast(residual, residualLoaded, AscendC::RoundMode::CAST_NONE, count);
            // The loaded inputs are used up, so the next piece's may come in.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);

            // h = x + residual[row, column]
            auto const &h = residual;
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Add(h, value, residual, count);

            // x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Mul(value, h, h, count);
            Pieces::AddToLanes(rowLanes, value, rows, columns);
        }

        // Earlier instructions may still be using `rowLanes`.
        AscendC::PipeBarrier<PIPE_V>();

        // x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
        Pieces::SumOfLanes(rowScratch, rowLanes, rows);
        AscendC::Duplicate(rowScratch2, static_cast<float>(static_cast<int32_t>(width)), rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Div(rowScratch, rowScratch, rowScratch2, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Adds(rowScratch, rowScratch, scalars.eps, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Sqrt(rowScratch, rowScratch, rows);
        AscendC::Duplicate(rowScratch2, 1.0f, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Div(rowScratch2, rowScratch2, rowScratch, rows);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Brcb(rowBlocks, rowScratch2, (rows + 7) / 8, AscendC::BrcbRepeatParams(1, 8));

        // A sweep along the rows to store x, h.
        for (uint32_t column = 0; column < width; column += COLUMNS)
        {
            uint32_t columns = width - column < COLUMNS ? width - column : COLUMNS;
            // The last piece's inputs have been unpacked.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            Pieces::Load(loaded, operands.source[row * width + column], rows, columns, width);
            Pieces::Load(residualLoaded, operands.residual[row * width + column], rows, columns, width);
            Pieces::Load(gammaLoaded, operands.gamma[column], 1, columns, columns);
            // This piece's inputs have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            // The last piece may still be rounding `value`.
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(value, loaded, AscendC::RoundMode::CAST_NONE, count);
            AscendC::Cast(residual, residualLoaded, AscendC::RoundMode::CAST_NONE, count);
            AscendC::Cast(gamma, gammaLoaded, AscendC::RoundMode::CAST_NONE, COLUMNS);
            // The loaded inputs are used up, so the next piece's may come in.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);

            // h = x + residual[row, column]
            auto const &h = residual;
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Add(h, value, residual, count);

            // x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
            AscendC::PipeBarrier<PIPE_V>();
            Pieces::MulRows(value, h, rowBlocks, rows);
            AscendC::PipeBarrier<PIPE_V>();
            Pieces::MulColumns(value, gamma, rows);

            // The last piece's result has left `rounded` and `hRounded`.
            AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(rounded, value, AscendC::RoundMode::CAST_RINT, count);
            AscendC::Cast(hRounded, h, AscendC::RoundMode::CAST_RINT, count);
            // The result is complete.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            Pieces::Store(operands.result[row * width + column], rounded, rows, columns, width);
            Pieces::Store(operands.h[row * width + column], hRounded, rows, columns, width);
            // Once it has left, the next piece's may take its place.
            AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        }
    }

    template <class Element>
    CATLASS_DEVICE static AscendC::LocalTensor<Element> Reserve(Resource &resource, uint32_t &top, uint32_t elements)
    {
        top -= elements * sizeof(Element);
        auto tensor = resource.ubBuf.template GetBufferByByte<Element>(top);
        // It would otherwise reach to the end of UB, and functions such as Tanh use all of the buffer that they get.
        tensor.SetSize(elements);
        return tensor;
    }

    AscendC::LocalTensor<ElementD> loaded;
    AscendC::LocalTensor<float> value;
    AscendC::LocalTensor<ElementD> rounded;
    AscendC::LocalTensor<float> rowLanes;
    AscendC::LocalTensor<float> rowScratch;
    AscendC::LocalTensor<float> rowScratch2;
    AscendC::LocalTensor<float> rowBlocks;
    AscendC::LocalTensor<ElementD> residualLoaded;
    AscendC::LocalTensor<float> residual;
    AscendC::LocalTensor<ElementD> gammaLoaded;
    AscendC::LocalTensor<float> gamma;
    AscendC::LocalTensor<ElementD> hRounded;

    // This core's number among those that share the work, how many they are, and which of them has the next turn.
    uint32_t core;
    uint32_t cores;
    uint32_t nextCore{0};
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_EPILOGUE_HPP
