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

// Takes a band of whole rows from `source` to `result`, computing in fp32:
//   h = x + residual[row, column]
//   x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
// A row may be wider than UB, so rows go through it in pieces: a part of one long row, or up to ROWS short ones.
// Computing and storing have buffers of their own and loading has two, so the three overlap from piece to piece.
template <class ArchTag, class ElementD>
class AttentionOutAddRmsnormEpilogue
{
    using Resource = Catlass::Arch::Resource<ArchTag>;
    // The functions on pieces are members here. With this name, a step reads as it does in a pass over tiles.
    using Pieces = AttentionOutAddRmsnormEpilogue;

    // The most that a piece has. Brcb works on eight rows.
    static constexpr uint32_t ELEMENTS = 2432;
    static constexpr uint32_t ROWS = 8;
    // Strides in UB are counted in blocks. A vector instruction covers LANES floats in each repeat.
    static constexpr uint32_t BLOCK_BYTES = 32;
    static constexpr uint32_t LANES = 64;
    static constexpr uint8_t LANE_BLOCKS = LANES * sizeof(float) / BLOCK_BYTES;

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
        loaded = Reserve<ElementD>(resource, top, ELEMENTS);
        loadedNext = Reserve<ElementD>(resource, top, ELEMENTS);
        value = Reserve<float>(resource, top, ELEMENTS);
        rounded = Reserve<ElementD>(resource, top, ELEMENTS);
        rowLanes = Reserve<float>(resource, top, ROWS * 64);
        rowScratch = Reserve<float>(resource, top, ROWS);
        rowScratch2 = Reserve<float>(resource, top, ROWS);
        rowBlocks = Reserve<float>(resource, top, ROWS * 8);
        residualLoaded = Reserve<ElementD>(resource, top, ELEMENTS);
        residualLoadedNext = Reserve<ElementD>(resource, top, ELEMENTS);
        residual = Reserve<float>(resource, top, ELEMENTS);
        gammaLoaded = Reserve<ElementD>(resource, top, ELEMENTS);
        gammaLoadedNext = Reserve<ElementD>(resource, top, ELEMENTS);
        gamma = Reserve<float>(resource, top, ELEMENTS);
        hRounded = Reserve<ElementD>(resource, top, ELEMENTS);
        // The buffers start out free.
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID1);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    CATLASS_DEVICE ~AttentionOutAddRmsnormEpilogue()
    {
        // Every flag that is set has to be waited for.
        AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID1);
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    // Each of those cores calls this with the same bands, and takes its turns at as many rows as a piece has. The turns
    // go on from band to band, so that small bands still load the cores evenly.
    CATLASS_DEVICE void operator()(Operands const &operands, uint32_t bandRows)
    {
        pitch = RoundUp<LANES>(CeilDiv(operands.width, CeilDiv<ELEMENTS>(operands.width)));
        uint32_t rows = Min(ELEMENTS / pitch, ROWS);
        uint32_t turns = CeilDiv(bandRows, rows);
        for (uint32_t turn = (core + cores - nextCore) % cores; turn < turns; turn += cores)
        {
            Compute(operands, turn * rows, Min(rows, bandRows - turn * rows));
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
        uint32_t count = rows * pitch;

        // x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
        AscendC::Duplicate(rowLanes, 0.0f, rows * LANES);

        // A sweep along the rows for their sum.
        for (uint32_t column = 0; column < width; column += pitch)
        {
            uint32_t columns = Min(width - column, pitch);
            inputEvent = 1 - inputEvent;
            // The inputs of the piece before the last have been unpacked.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(inputEvent);
            Pieces::Load(loaded, loadedNext, operands.source[row * width + column], rows, columns, width);
            Pieces::Load(residualLoaded, residualLoadedNext, operands.residual[row * width + column], rows, columns,
                         width);
            // This piece's inputs have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(inputEvent);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(inputEvent);
            // The last piece may still be using `value`.
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(value, loaded, AscendC::RoundMode::CAST_NONE, count);
            AscendC::Cast(residual, residualLoaded, AscendC::RoundMode::CAST_NONE, count);
            // The loaded inputs are used up, so a later piece's may come in.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(inputEvent);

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
        for (uint32_t column = 0; column < width; column += pitch)
        {
            uint32_t columns = Min(width - column, pitch);
            inputEvent = 1 - inputEvent;
            // The inputs of the piece before the last have been unpacked.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(inputEvent);
            Pieces::Load(loaded, loadedNext, operands.source[row * width + column], rows, columns, width);
            Pieces::Load(residualLoaded, residualLoadedNext, operands.residual[row * width + column], rows, columns,
                         width);
            Pieces::Load(gammaLoaded, gammaLoadedNext, operands.gamma[column], 1, columns, columns);
            // This piece's inputs have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(inputEvent);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(inputEvent);
            // The last piece may still be rounding `value`.
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(value, loaded, AscendC::RoundMode::CAST_NONE, count);
            AscendC::Cast(residual, residualLoaded, AscendC::RoundMode::CAST_NONE, count);
            AscendC::Cast(gamma, gammaLoaded, AscendC::RoundMode::CAST_NONE, pitch);
            // The loaded inputs are used up, so a later piece's may come in.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(inputEvent);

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

    // `next` and `buffer` change places first, because the last piece may still be using what it loaded.
    // `stride` is the distance between rows in memory, in elements.
    template <class Element>
    CATLASS_DEVICE void Load(AscendC::LocalTensor<Element> &buffer, AscendC::LocalTensor<Element> &next,
                             AscendC::GlobalTensor<Element> const &from, uint32_t rows, uint32_t columns,
                             uint32_t stride)
    {
        AscendC::LocalTensor<Element> last = buffer;
        buffer = next;
        next = last;
        uint32_t bytes = columns * sizeof(Element);
        uint32_t gapInUb = rows > 1 ? (pitch - columns) * sizeof(Element) / BLOCK_BYTES : 0;
        AscendC::DataCopyExtParams copy(rows, bytes, stride * sizeof(Element) - bytes, gapInUb, 0);
        AscendC::DataCopyPad(buffer, from, copy, AscendC::DataCopyPadExtParams<Element>(false, 0, 0, 0));
    }

    template <class Element>
    CATLASS_DEVICE void Store(AscendC::GlobalTensor<Element> const &to, AscendC::LocalTensor<Element> const &from,
                              uint32_t rows, uint32_t columns, uint32_t stride)
    {
        uint32_t bytes = columns * sizeof(Element);
        uint32_t gapInUb = (pitch - columns) * sizeof(Element) / BLOCK_BYTES;
        AscendC::DataCopyExtParams copy(rows, bytes, gapInUb, stride * sizeof(Element) - bytes, 0);
        AscendC::DataCopyPad(to, from, copy);
    }

    // Mul with the same values on each row of `x`.
    CATLASS_DEVICE void MulColumns(AscendC::LocalTensor<float> const &x, AscendC::LocalTensor<float> const &operand,
                                   uint32_t rows)
    {
        for (uint32_t row = 0; row < rows; ++row)
        {
            AscendC::Mul(x[row * pitch], x[row * pitch], operand, pitch);
        }
    }

    // Mul with one value on each row of `x`, of which `blocks` holds a block of eight copies.
    CATLASS_DEVICE void MulRows(AscendC::LocalTensor<float> const &result, AscendC::LocalTensor<float> const &x,
                                AscendC::LocalTensor<float> const &blocks, uint32_t rows)
    {
        AscendC::BinaryRepeatParams strides(1, 1, 0, LANE_BLOCKS, LANE_BLOCKS, 0);
        for (uint32_t row = 0; row < rows; ++row)
        {
            AscendC::Mul(result[row * pitch], x[row * pitch], blocks[row * 8], uint64_t{LANES}, pitch / LANES, strides);
        }
    }

    // Takes the first `columns` values of each row into that row's LANES partial results, and leaves the padding out.
    CATLASS_DEVICE void AddToLanes(AscendC::LocalTensor<float> const &partial, AscendC::LocalTensor<float> const &x,
                                   uint32_t rows, uint32_t columns)
    {
        // Ascend C lets a repeat read what the one before it wrote, if that is the second source and has a stride of 0.
        AscendC::BinaryRepeatParams strides(1, 1, 1, 0, LANE_BLOCKS, 0);
        for (uint32_t column = 0; column < columns;)
        {
            // First all whole repeats, and then what is left.
            uint64_t lanes = Min(columns - column, LANES);
            uint32_t repeats = (columns - column) / lanes;
            // The instructions before these wrote `x` or `partial`.
            AscendC::PipeBarrier<PIPE_V>();
            for (uint32_t row = 0; row < rows; ++row)
            {
                auto own = partial[row * LANES];
                AscendC::Add(own, x[row * pitch + column], own, lanes, repeats, strides);
            }
            column += repeats * lanes;
        }
    }

    // Joins each row's partial results into one float.
    CATLASS_DEVICE static void SumOfLanes(AscendC::LocalTensor<float> const &result,
                                          AscendC::LocalTensor<float> const &partial, uint32_t rows)
    {
        AscendC::WholeReduceSum(result, partial, int32_t{LANES}, rows, 1, 1, LANE_BLOCKS);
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
    AscendC::LocalTensor<ElementD> loadedNext;
    AscendC::LocalTensor<float> value;
    AscendC::LocalTensor<ElementD> rounded;
    AscendC::LocalTensor<float> rowLanes;
    AscendC::LocalTensor<float> rowScratch;
    AscendC::LocalTensor<float> rowScratch2;
    AscendC::LocalTensor<float> rowBlocks;
    AscendC::LocalTensor<ElementD> residualLoaded;
    AscendC::LocalTensor<ElementD> residualLoadedNext;
    AscendC::LocalTensor<float> residual;
    AscendC::LocalTensor<ElementD> gammaLoaded;
    AscendC::LocalTensor<ElementD> gammaLoadedNext;
    AscendC::LocalTensor<float> gamma;
    AscendC::LocalTensor<ElementD> hRounded;
    // Pieces take turns with two sets of flags, as they do with the buffers that they load into.
    int32_t inputEvent{0};
    // The length of a piece's rows in UB.
    uint32_t pitch{0};

    // This core's number among those that share the work, how many they are, and which of them has the next turn.
    uint32_t core;
    uint32_t cores;
    uint32_t nextCore{0};
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_EPILOGUE_HPP
