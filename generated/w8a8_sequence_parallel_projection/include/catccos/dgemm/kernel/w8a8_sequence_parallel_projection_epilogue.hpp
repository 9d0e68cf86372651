/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef CATCCOS_DGEMM_KERNEL_W8A8_SEQUENCE_PARALLEL_PROJECTION_EPILOGUE_HPP
#define CATCCOS_DGEMM_KERNEL_W8A8_SEQUENCE_PARALLEL_PROJECTION_EPILOGUE_HPP

#include "catccos/catccos.hpp"
#include "catlass/arch/resource.hpp"

namespace Catccos::DGemm::Kernel
{

// Moves pieces of a block between memory and a UB buffer whose rows are COLUMNS long, and computes on such buffers.
template <uint32_t COLUMNS>
struct W8a8SequenceParallelProjectionPieces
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

    // Add with the same COLUMNS values on each row of `value`.
    CATLASS_DEVICE static void AddColumns(AscendC::LocalTensor<float> const &value,
                                          AscendC::LocalTensor<float> const &operand, uint32_t rows)
    {
        AscendC::BinaryRepeatParams strides(1, 1, 1, ROW_BLOCKS, ROW_BLOCKS, 0);
        for (uint32_t column = 0; column < COLUMNS; column += LANES)
        {
            uint64_t lanes = COLUMNS - column < LANES ? COLUMNS - column : LANES;
            AscendC::Add(value[column], value[column], operand[column], lanes, rows, strides);
        }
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
    CATLASS_DEVICE static void MulRows(AscendC::LocalTensor<float> const &value,
                                       AscendC::LocalTensor<float> const &blocks, uint32_t rows)
    {
        AscendC::BinaryRepeatParams strides(1, 1, 0, ROW_BLOCKS, ROW_BLOCKS, 1);
        for (uint32_t column = 0; column < COLUMNS; column += LANES)
        {
            uint64_t lanes = COLUMNS - column < LANES ? COLUMNS - column : LANES;
            AscendC::Mul(value[column], value[column], blocks, lanes, rows, strides);
        }
    }
};

// Takes a block of at most COLUMNS columns from `source` to `result`, computing in fp32:
//   dequant: x * token_scale[row] * channel_scale[column], on each rank's own int32 product
// Loading, computing and storing have buffers of their own, so the three overlap from one piece to the next.
template <class ArchTag, class ElementD, uint32_t COLUMNS>
class W8a8SequenceParallelProjectionDequant
{
    using Resource = Catlass::Arch::Resource<ArchTag>;
    using Pieces = W8a8SequenceParallelProjectionPieces<COLUMNS>;
    static constexpr uint32_t ROWS = Pieces::ROWS;

   public:
    // Each tensor starts at the block's first element.
    struct Operands
    {
        AscendC::GlobalTensor<int32_t> source;
        AscendC::GlobalTensor<ElementD> result;
        AscendC::GlobalTensor<float> tokenScale;
        AscendC::GlobalTensor<float> channelScale;
        uint32_t sourceStride;
        uint32_t resultStride;

        CATLASS_DEVICE Operands() {}
    };

    CATLASS_DEVICE explicit W8a8SequenceParallelProjectionDequant(Resource &resource)
    {
        // From the top of UB down, because CommBlock takes the bottom. The host class checks that the two fit.
        // Ascend C keeps the last 8 KiB as scratch, for instructions such as Select.
        uint32_t top = ArchTag::UB_SIZE - 8 * 1024;
        loaded = Reserve<int32_t>(resource, top, ROWS * COLUMNS);
        value = Reserve<float>(resource, top, ROWS * COLUMNS);
        rounded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        tokenScale = Reserve<float>(resource, top, ROWS);
        tokenBlocks = Reserve<float>(resource, top, ROWS * 8);
        channelScale = Reserve<float>(resource, top, COLUMNS);
        // The buffers start out free.
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    CATLASS_DEVICE ~W8a8SequenceParallelProjectionDequant()
    {
        // Every flag that is set has to be waited for.
        AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    CATLASS_DEVICE void operator()(Operands const &operands, uint32_t blockRows, uint32_t columns)
    {
        for (uint32_t row = 0; row < blockRows; row += ROWS)
        {
            uint32_t rows = blockRows - row < ROWS ? blockRows - row : ROWS;
            // The last piece's inputs have been unpacked.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            Load(operands, row, rows, columns);
            // This piece's inputs have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            Compute(rows);
            // The result is complete.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            auto result = operands.result[uint64_t{row} * operands.resultStride];
            Pieces::Store(result, rounded, rows, columns, operands.resultStride);
            // Once it has left, the next piece's may take its place.
            AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        }
    }

   private:
    CATLASS_DEVICE void Load(Operands const &operands, uint64_t row, uint32_t rows, uint32_t columns)
    {
        Pieces::Load(loaded, operands.source[row * operands.sourceStride], rows, columns, operands.sourceStride);
        Pieces::Load(tokenScale, operands.tokenScale[row], 1, rows, rows);
        Pieces::Load(channelScale, operands.channelScale, 1, columns, columns);
    }

    // Vector instructions overlap, so a barrier stands before each one that touches what an earlier one does. Columns
    // past a ragged edge are computed too, on stale values, and never stored.
    CATLASS_DEVICE void Compute(uint32_t rows)
    {
        uint32_t count = rows * COLUMNS;
        // The last piece may still be rounding `value`.
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Cast(value, loaded, AscendC::RoundMode::CAST_RINT, count);
        AscendC::Brcb(tokenBlocks, tokenScale, (rows + 7) / 8, AscendC::BrcbRepeatParams(1, 8));

        // dequant
        AscendC::PipeBarrier<PIPE_V>();
        Pieces::MulColumns(value, channelScale, rows);
        AscendC::PipeBarrier<PIPE_V>();
        Pieces::MulRows(value, tokenBlocks, rows);
        // The loaded inputs are used up, so the next piece's may come in.
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);

        // The last piece's result has left `rounded`.
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Cast(rounded, value, AscendC::RoundMode::CAST_RINT, count);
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

    AscendC::LocalTensor<int32_t> loaded;
    AscendC::LocalTensor<float> value;
    AscendC::LocalTensor<ElementD> rounded;
    AscendC::LocalTensor<float> tokenScale;
    AscendC::LocalTensor<float> tokenBlocks;
    AscendC::LocalTensor<float> channelScale;
};

// Takes a block of at most COLUMNS columns from `source` to `result`, computing in fp32:
//   bias: x + bias[column]
// Loading, computing and storing have buffers of their own, so the three overlap from one piece to the next.
template <class ArchTag, class ElementD, uint32_t COLUMNS>
class W8a8SequenceParallelProjectionEpilogue
{
    using Resource = Catlass::Arch::Resource<ArchTag>;
    using Pieces = W8a8SequenceParallelProjectionPieces<COLUMNS>;
    static constexpr uint32_t ROWS = Pieces::ROWS;

   public:
    // Each tensor starts at the block's first element.
    struct Operands
    {
        AscendC::GlobalTensor<ElementD> source;
        AscendC::GlobalTensor<ElementD> result;
        AscendC::GlobalTensor<ElementD> bias;
        uint32_t sourceStride;
        uint32_t resultStride;

        CATLASS_DEVICE Operands() {}
    };

    CATLASS_DEVICE explicit W8a8SequenceParallelProjectionEpilogue(Resource &resource)
    {
        // From the top of UB down, because CommBlock takes the bottom. The host class checks that the two fit.
        // Ascend C keeps the last 8 KiB as scratch, for instructions such as Select.
        uint32_t top = ArchTag::UB_SIZE - 8 * 1024;
        loaded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        value = Reserve<float>(resource, top, ROWS * COLUMNS);
        rounded = Reserve<ElementD>(resource, top, ROWS * COLUMNS);
        biasLoaded = Reserve<ElementD>(resource, top, COLUMNS);
        bias = Reserve<float>(resource, top, COLUMNS);
        // The buffers start out free.
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    CATLASS_DEVICE ~W8a8SequenceParallelProjectionEpilogue()
    {
        // Every flag that is set has to be waited for.
        AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
    }

    CATLASS_DEVICE void operator()(Operands const &operands, uint32_t blockRows, uint32_t columns)
    {
        for (uint32_t row = 0; row < blockRows; row += ROWS)
        {
            uint32_t rows = blockRows - row < ROWS ? blockRows - row : ROWS;
            // The last piece's inputs have been unpacked.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            Load(operands, row, rows, columns);
            // This piece's inputs have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            Compute(rows);
            // The result is complete.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            auto result = operands.result[uint64_t{row} * operands.resultStride];
            Pieces::Store(result, rounded, rows, columns, operands.resultStride);
            // Once it has left, the next piece's may take its place.
            AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        }
    }

   private:
    CATLASS_DEVICE void Load(Operands const &operands, uint64_t row, uint32_t rows, uint32_t columns)
    {
        Pieces::Load(loaded, operands.source[row * operands.sourceStride], rows, columns, operands.sourceStride);
        Pieces::Load(biasLoaded, operands.bias, 1, columns, columns);
    }

    // Vector instructions overlap, so a barrier stands before each one that touches what an earlier one does. Columns
    // past a ragged edge are computed too, on stale values, and never stored.
    CATLASS_DEVICE void Compute(uint32_t rows)
    {
        uint32_t count = rows * COLUMNS;
        // The last piece may still be rounding `value`.
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Cast(value, loaded, AscendC::RoundMode::CAST_NONE, count);
        AscendC::Cast(bias, biasLoaded, AscendC::RoundMode::CAST_NONE, COLUMNS);
        // The loaded inputs are used up, so the next piece's may come in.
        AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);

        // bias
        AscendC::PipeBarrier<PIPE_V>();
        Pieces::AddColumns(value, bias, rows);

        // The last piece's result has left `rounded`.
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Cast(rounded, value, AscendC::RoundMode::CAST_RINT, count);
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
    AscendC::LocalTensor<ElementD> biasLoaded;
    AscendC::LocalTensor<float> bias;
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_W8A8_SEQUENCE_PARALLEL_PROJECTION_EPILOGUE_HPP
