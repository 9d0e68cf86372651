/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_HPP
#define CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_HPP

#include "catccos/catccos.hpp"
#include "catccos/dgemm/kernel/attention_out_add_rmsnorm_epilogue.hpp"
#include "catlass/arch/cross_core_sync.hpp"
#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/layout/layout.hpp"
#include "catlass/matrix_coord.hpp"
#include "shmem.h"

namespace Catccos::DGemm::Kernel
{

// Matmul, then AllReduce:
//   D = sum over ranks r of A[r] x B[r]
// with the epilogue
//   h = x + residual[row, column]
//   x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
//
// The product's tiles go in rounds of commInterval tiles for each cube core. A round fills one stage of the symmetric
// buffer, a TILE_M x TILE_N slot for each tile. The vector cores of all ranks go in steps, with one barrier in each:
// step s reads the stages of round s from the peers, while the cube cores are up to STAGES rounds ahead.
// The ranks' products are summed in UB, in fp32 and in rank order, and the sum is rounded once.
// Tiles are delivered into the workspace. In each step, the vector cores that move nothing run the epilogue on the
// bands of rows that the step before has completed.
template <class BlockMmad_, class BlockMmadScheduler_, class BlockComm_, class ElementD_, uint32_t STAGES_>
class AttentionOutAddRmsnorm
{
   public:
    using GemmCoord = Catlass::GemmCoord;
    using MatrixCoord = Catlass::MatrixCoord;
    using RowMajor = Catlass::layout::RowMajor;

    using BlockMmad = BlockMmad_;
    using BlockMmadScheduler = BlockMmadScheduler_;
    using BlockComm = BlockComm_;
    using ArchTag = typename BlockMmad::ArchTag;
    using ElementA = typename BlockMmad::ElementA;
    using ElementB = typename BlockMmad::ElementB;
    using ElementC = typename BlockMmad::ElementC;
    using ElementD = ElementD_;
    using LayoutA = typename BlockMmad::LayoutA;
    using LayoutB = typename BlockMmad::LayoutB;

    static constexpr uint32_t TILE_M = BlockMmad::L1TileShape::M;
    static constexpr uint32_t TILE_N = BlockMmad::L1TileShape::N;
    static constexpr uint32_t STAGES = STAGES_;

    using BlockEpilogue = AttentionOutAddRmsnormEpilogue<ArchTag, ElementD>;
    using Scalars = AttentionOutAddRmsnormScalars;

    // What the caller gives. Shapes are on each rank.
    struct Arguments
    {
        GemmCoord problemShape;
        uint32_t rankIdx;
        uint32_t rankSize;
        uint32_t commInterval;
        // [M, K]: left matrix
        GM_ADDR ptrA;
        // [K, N]: right matrix
        GM_ADDR ptrB;
        // [M, N]: result
        GM_ADDR ptrD;
        // [M, N]: a value for each element
        GM_ADDR ptrResidual;
        // [N]: a value for each column
        GM_ADDR ptrGamma;
        // [M, N]: the last value of h
        GM_ADDR ptrH;
        Scalars scalars;
        GM_ADDR ptrSymmetric;
        MatrixCoord commCoreSplit;
        MatrixCoord commBlockShape;
        MatrixCoord commTileShape;
    };

    // What the cores get.
    struct Params
    {
        GemmCoord problemShape;
        uint32_t rankIdx;
        uint32_t rankSize;
        uint32_t commInterval;
        uint32_t commCores;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrD;
        GM_ADDR ptrResidual;
        GM_ADDR ptrGamma;
        GM_ADDR ptrH;
        Scalars scalars;
        GM_ADDR ptrSymmetric;
        GM_ADDR ptrWorkspace;
        LayoutA layoutA;
        LayoutB layoutB;
        RowMajor layoutD;
        typename BlockComm::Params comm;

        CATLASS_HOST_DEVICE Params() {}
    };

    // The workspace holds the product before the epilogue.
    static size_t GetWorkspaceSize(Arguments const &args)
    {
        return size_t{RowsOfD(args)} * args.problemShape.n() * sizeof(ElementD);
    }

    static Params ToUnderlyingArguments(Arguments const &args, uint8_t *workspace)
    {
        Params params;
        params.problemShape = args.problemShape;
        params.rankIdx = args.rankIdx;
        params.rankSize = args.rankSize;
        params.commInterval = args.commInterval;
        // The tasks rotate over the peers by themselves, so only the product of the two splits matters.
        params.commCores = args.commCoreSplit.row() * args.commCoreSplit.column();
        params.ptrA = args.ptrA;
        params.ptrB = args.ptrB;
        params.ptrD = args.ptrD;
        params.ptrResidual = args.ptrResidual;
        params.ptrGamma = args.ptrGamma;
        params.ptrH = args.ptrH;
        params.scalars = args.scalars;
        params.ptrSymmetric = args.ptrSymmetric;
        params.ptrWorkspace = workspace;
        params.layoutA = LayoutA{args.problemShape.m(), args.problemShape.k()};
        params.layoutB = LayoutB{args.problemShape.k(), args.problemShape.n()};
        params.layoutD = RowMajor{RowsOfD(args), args.problemShape.n()};
        params.comm = {args.commBlockShape, {args.commTileShape}};
        return params;
    }

    CATLASS_DEVICE AttentionOutAddRmsnorm()
    {
        for (uint32_t stage = 0; stage < STAGES; ++stage)
        {
            stageFull[stage] = Catlass::Arch::CrossCoreFlag(stage);
            stageFree[stage] = Catlass::Arch::CrossCoreFlag(STAGES + stage);
        }
    }

    template <int32_t CORE_TYPE = g_coreType>
    CATLASS_DEVICE void operator()(Params &params);

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIC>(Params &params)
    {
        BlockMmad blockMmad(resource);
        uint32_t tiles = TileCount(params);
        Params aligned = PlaceCopies(params, tiles).params;
        for (uint32_t roundIdx = 0; roundIdx < RoundCount(params, tiles); ++roundIdx)
        {
            if (roundIdx >= STAGES)
            {
                // The stage may hold an earlier round until all ranks have done with it.
                Catlass::Arch::CrossCoreWaitFlag(stageFree[roundIdx % STAGES]);
            }
            // From round STAGES on, the flag follows the first step's barrier, so any aligned copies are complete.
            Params const &operands = roundIdx >= STAGES ? aligned : params;
            TakeTiles(blockMmad, operands, RoundAt(params, tiles, roundIdx), AscendC::GetBlockIdx());
            // On the FIX pipe, so that the flag rises only after this core's tiles are in memory.
            Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_FIX>(stageFull[roundIdx % STAGES]);
        }
        // No TPipe is left to drain the pipes when the kernel returns.
        AscendC::PipeBarrier<PIPE_ALL>();
    }

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIV>(Params &params)
    {
        uint32_t tiles = TileCount(params);
        uint32_t rounds = RoundCount(params, tiles);
        AlignedCopies copies = PlaceCopies(params, tiles);
        CopyLines(params, copies.ofA);
        CopyLines(params, copies.ofB);
        // The last step reads from no peer. Its barrier keeps the next launch off the stages while a peer reads them.
        uint32_t steps = rounds + ReadSteps(params);
        for (uint32_t step = 0; step < steps; ++step)
        {
            if (step < rounds)
            {
                // This core's own cube core has stored its tiles.
                Catlass::Arch::CrossCoreWaitFlag(stageFull[step % STAGES]);
            }
            // So has every other, on every rank, and all have finished the step before.
            aclshmemx_barrier_all_vec();
            if (step + STAGES < rounds)
            {
                // Only if a later round waits for it: a flag left set would carry over into the next launch.
                Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>(stageFree[step % STAGES]);
            }

            // The first vector cores move data. They are half as many while the others have rows to finish.
            bool finishes = step >= ReadSteps(params);
            uint32_t movers = step + 1 == steps ? 0 : (finishes ? 1 : 2) * params.commCores;
            if (AscendC::GetBlockIdx() < movers)
            {
                SumRound(params, RoundAt(params, tiles, step), movers);
                if (step > 0 && !SumsAll(params))
                {
                    Deliver(params, RoundAt(params, tiles, step - 1), movers);
                }
            }
            else if (finishes)
            {
                FinishRows(params, RoundAt(params, tiles, step - ReadSteps(params)), movers);
            }
        }
        // No TPipe is left to drain the pipes when the kernel returns.
        AscendC::PipeBarrier<PIPE_ALL>();
    }

   private:
    // A rectangle of a matrix.
    struct Tile
    {
        uint32_t row;
        uint32_t column;
        uint32_t rows;
        uint32_t columns;
    };

    // The stage that the peers read, and those of the rounds that the cube cores may be ahead by.
    static constexpr uint32_t SLOT_STAGES = STAGES + 1;
    // A longer round saves next to no barriers' time, and its stages might not fit.
    static constexpr uint32_t LONGEST_INTERVAL = 16;

    // Tile numbers from `first` up to `end`.
    struct Round
    {
        uint32_t first;
        uint32_t end;
    };

    // Rows of a tile's slot on rank `source`, from its row `first` on, and the block of D that they give.
    struct Arrival
    {
        uint32_t tileIdx;
        uint32_t first;
        uint32_t source;
        Tile block;
    };

    // About what a link moves in the time of one step's barrier and first reads.
    static constexpr uint64_t STEP_BYTES = 192 * 1024;

    // Usually each rank sums a part of a round, and in the next step reads the other parts from their ranks. Summing it
    // all on every rank saves that step, and adds (ranks - 2) / ranks of the product to each link. That pays on two
    // ranks, and at decode sizes, which then take only two barriers. The sums are the same either way.
    CATLASS_DEVICE static bool SumsAll(Params const &params)
    {
        uint64_t bytes = uint64_t{params.problemShape.m()} * params.problemShape.n() * sizeof(ElementD);
        bool small = TileCount(params) <= TilesPerRound(params) && bytes - 2 * bytes / params.rankSize <= STEP_BYTES;
        return params.rankSize <= 2 || small;
    }

    // How many steps read a round from the peers.
    CATLASS_DEVICE static uint32_t ReadSteps(Params const &params) { return SumsAll(params) ? 1 : 2; }

    CATLASS_DEVICE static uint32_t TileCount(Params const &params)
    {
        return TilesOf(params, params.problemShape.m()).GetCoreLoops();
    }

    // Where a tile is in this rank's product, and in D.
    CATLASS_DEVICE static Tile Produced(Params const &params, uint32_t tileIdx)
    {
        return NthTile(params, params.problemShape.m(), tileIdx);
    }

    // D takes every task of a round, from the rank that summed it.
    CATLASS_DEVICE static uint32_t ArrivalCount(Params const &params, Round const &round)
    {
        return (round.end - round.first) * CeilDiv(Min(params.problemShape.m(), TILE_M), BlockRows(params));
    }

    // Neighbouring tasks are summed by different ranks, to keep every link busy.
    CATLASS_DEVICE static Arrival Arriving(Params const &params, Round const &round, uint32_t task)
    {
        uint32_t tiles = round.end - round.first;
        uint32_t tileIdx = round.first + task % tiles;
        Arrival whole{tileIdx, 0, SumsAll(params) ? params.rankIdx : task % params.rankSize, Produced(params, tileIdx)};
        return RowsOf(whole, task / tiles * BlockRows(params), BlockRows(params));
    }

    // How many of those tasks this rank sums, and the nth of them.
    CATLASS_DEVICE static uint32_t SumCount(Params const &params, Round const &round)
    {
        uint32_t tasks = ArrivalCount(params, round);
        return SumsAll(params) ? tasks : (tasks + params.rankSize - 1 - params.rankIdx) / params.rankSize;
    }

    CATLASS_DEVICE static Arrival SummedTask(Params const &params, Round const &round, uint32_t nth)
    {
        return Arriving(params, round, SumsAll(params) ? nth : nth * params.rankSize + params.rankIdx);
    }

    CATLASS_DEVICE static uint32_t TilesPerRound(Params const &params)
    {
        return AscendC::GetBlockNum() * Min(params.commInterval, LONGEST_INTERVAL);
    }

    // The links are idle during the first round, so that of a large product leaves half of its slots unused.
    CATLASS_DEVICE static uint32_t UnusedSlots(Params const &params)
    {
        uint32_t interval = Min(params.commInterval, LONGEST_INTERVAL);
        uint64_t elements = uint64_t{params.problemShape.m()} * params.problemShape.n();
        bool large = elements > uint64_t{2} * TilesPerRound(params) * TILE_M * TILE_N;
        return large ? interval / 2 * AscendC::GetBlockNum() : 0;
    }

    CATLASS_DEVICE static uint32_t RoundCount(Params const &params, uint32_t tiles)
    {
        return tiles > 0 ? CeilDiv(UnusedSlots(params) + tiles, TilesPerRound(params)) : 0;
    }

    // The rounds after the last one are empty.
    CATLASS_DEVICE static Round RoundAt(Params const &params, uint32_t tiles, uint32_t roundIdx)
    {
        uint32_t end = (roundIdx + 1) * TilesPerRound(params) - UnusedSlots(params);
        return Round{Min(end - Min(end, TilesPerRound(params)), tiles), Min(end, tiles)};
    }

    // Where a row of a tile's slot is, in elements from the start of the stages. It is the same on every rank.
    CATLASS_DEVICE static int64_t SlotOffset(Params const &params, uint32_t tileIdx, uint32_t row)
    {
        int64_t slot = (UnusedSlots(params) + tileIdx) % (SLOT_STAGES * TilesPerRound(params));
        return (slot * TILE_M + row) * TILE_N;
    }

    CATLASS_DEVICE static int64_t SlotElements(Params const &params)
    {
        return int64_t{SLOT_STAGES * TilesPerRound(params)} * TILE_M * TILE_N;
    }

    // The sums have slots of their own, behind the stages.
    CATLASS_DEVICE static GM_ADDR SumSlots(Params const &params)
    {
        return params.ptrSymmetric + SlotElements(params) * sizeof(ElementD);
    }

    CATLASS_DEVICE static GM_ADDR OnRank(GM_ADDR symmetric, uint32_t rank)
    {
        return reinterpret_cast<GM_ADDR>(aclshmem_ptr(symmetric, rank));
    }

    // Up to `rows` rows of a tile, from its row `first` on. There may be none.
    CATLASS_DEVICE static Tile RowsOf(Tile tile, uint32_t first, uint32_t rows)
    {
        tile.row += first;
        tile.rows = first < tile.rows ? Min(rows, tile.rows - first) : 0;
        return tile;
    }

    CATLASS_DEVICE static Arrival RowsOf(Arrival const &arrival, uint32_t first, uint32_t rows)
    {
        return Arrival{arrival.tileIdx, arrival.first + first, arrival.source, RowsOf(arrival.block, first, rows)};
    }

    // A task is commBlockM rows of a tile.
    CATLASS_DEVICE static uint32_t BlockRows(Params const &params) { return params.comm.BlockShape().row(); }

    // Hands `worker` the tiles of the round that fall to one cube core.
    template <class Worker>
    CATLASS_DEVICE void TakeTiles(Worker &worker, Params const &params, Round const &round, uint32_t cubeIdx)
    {
        for (uint32_t tileIdx = round.first + cubeIdx; tileIdx < round.end; tileIdx += AscendC::GetBlockNum())
        {
            Work(worker, params, tileIdx, Produced(params, tileIdx));
        }
    }

    CATLASS_DEVICE static void Work(BlockMmad &blockMmad, Params const &params, uint32_t tileIdx, Tile const &tile)
    {
        auto gmA = Global<ElementA>(params.ptrA, params.layoutA.GetOffset(MatrixCoord{tile.row, 0U}));
        auto gmSlot = Global<ElementC>(params.ptrSymmetric, SlotOffset(params, tileIdx, 0));
        Multiply(blockMmad, params, tile, gmA, params.layoutA, gmSlot, RowMajor{TILE_M, TILE_N});
    }

    // Where a block is delivered to: its place in the workspace, which is laid out like D.
    CATLASS_DEVICE static AscendC::GlobalTensor<ElementD> DeliveredTo(Params const &params, Tile const &block)
    {
        return Global<ElementD>(params.ptrWorkspace, params.layoutD.GetOffset(MatrixCoord{block.row, block.column}));
    }

    // Adds up all ranks' copies of some rows of a slot. It uses UB from address 0, while no other block is using any.
    class BlockSum
    {
        static constexpr uint32_t ELEMENTS = 4096;

       public:
        // The most rows that it takes at a time.
        static constexpr uint32_t ROWS = ELEMENTS / TILE_N;

        CATLASS_DEVICE explicit BlockSum(Catlass::Arch::Resource<ArchTag> &resource)
        {
            total = resource.ubBuf.template GetBufferByByte<float>(0);
            term = total[ELEMENTS];
            rounded = resource.ubBuf.template GetBufferByByte<ElementD>(2 * ELEMENTS * sizeof(float));
            copies = rounded[ELEMENTS];
            // The buffers start out free.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        }

        CATLASS_DEVICE ~BlockSum()
        {
            // Every flag that is set has to be waited for.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        }

        // `stride` is the distance between the rows of `result`, in elements.
        CATLASS_DEVICE void operator()(Params const &params, Arrival const &piece,
                                       AscendC::GlobalTensor<ElementD> const &result, uint32_t stride)
        {
            uint32_t rows = piece.block.rows;
            uint32_t bytes = piece.block.columns * sizeof(ElementD);
            int64_t offsetSlot = SlotOffset(params, piece.tileIdx, piece.first);
            AscendC::DataCopyExtParams load(rows, bytes, TILE_N * sizeof(ElementD) - bytes, 0, 0);
            // The last piece's copies have been added up.
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            for (uint32_t turn = 0; turn < params.rankSize; ++turn)
            {
                // Each rank's copy has its own buffer, so cores can start at different peers and keep every link busy.
                uint32_t rank = (AscendC::GetBlockIdx() + turn) % params.rankSize;
                auto gmCopy = Global<ElementD>(OnRank(params.ptrSymmetric, rank), offsetSlot);
                AscendC::DataCopyPad(copies[rank * ELEMENTS], gmCopy, load, AscendC::DataCopyPadExtParams<ElementD>());
            }
            // All of them have arrived.
            AscendC::SetFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::MTE2_V>(EVENT_ID0);
            // In UB each row is padded to whole blocks of 32 bytes.
            AddCopies(params.rankSize, rows * RoundUp<32>(bytes) / sizeof(ElementD));
            // The sum is complete.
            AscendC::SetFlag<AscendC::HardEvent::V_MTE2>(EVENT_ID0);
            AscendC::SetFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            AscendC::WaitFlag<AscendC::HardEvent::V_MTE3>(EVENT_ID0);
            AscendC::DataCopyExtParams store(rows, bytes, 0, stride * sizeof(ElementD) - bytes, 0);
            AscendC::DataCopyPad(result, rounded, store);
            // Once it has left, the next piece's may take its place.
            AscendC::SetFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
        }

       private:
        // Vector instructions overlap, so a barrier stands before each one that touches what an earlier one does.
        CATLASS_DEVICE void AddCopies(uint32_t ranks, uint32_t count)
        {
            AscendC::Cast(total, copies, AscendC::RoundMode::CAST_NONE, count);
            for (uint32_t rank = 1; rank < ranks; ++rank)
            {
                AscendC::PipeBarrier<PIPE_V>();
                AscendC::Cast(term, copies[rank * ELEMENTS], AscendC::RoundMode::CAST_NONE, count);
                AscendC::PipeBarrier<PIPE_V>();
                AscendC::Add(total, total, term, count);
            }
            // The last piece's sum has left `rounded`.
            AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(EVENT_ID0);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(rounded, total, AscendC::RoundMode::CAST_RINT, count);
        }

        AscendC::LocalTensor<float> total;
        AscendC::LocalTensor<float> term;
        AscendC::LocalTensor<ElementD> rounded;
        AscendC::LocalTensor<ElementD> copies;
    };

    // Sums this rank's part of the round. The cores take turns at pieces of its tasks, so that a few tasks occupy many.
    CATLASS_DEVICE void SumRound(Params const &params, Round const &round, uint32_t movers)
    {
        BlockSum sum(resource);
        uint32_t tasks = SumCount(params, round);
        uint32_t pieces = tasks * CeilDiv<BlockSum::ROWS>(BlockRows(params));
        for (uint32_t nth = AscendC::GetBlockIdx(); nth < pieces; nth += movers)
        {
            Arrival task = SummedTask(params, round, nth % tasks);
            Arrival piece = RowsOf(task, nth / tasks * BlockSum::ROWS, BlockSum::ROWS);
            if (piece.block.rows == 0)
            {
                continue;
            }
            if (SumsAll(params))
            {
                sum(params, piece, DeliveredTo(params, piece.block), params.problemShape.n());
            }
            else
            {
                sum(params, piece, Global<ElementD>(SumSlots(params), SlotOffset(params, piece.tileIdx, piece.first)),
                    TILE_N);
            }
        }
    }

    // Brings the round's sums into the workspace.
    CATLASS_DEVICE void Deliver(Params const &params, Round const &round, uint32_t movers)
    {
        BlockComm block(resource, params.comm);
        block.InitBlockLoop();
        for (uint32_t task = AscendC::GetBlockIdx(); task < ArrivalCount(params, round); task += movers)
        {
            FetchRows(block, params, Arriving(params, round, task));
        }
        block.FinalizeBlockLoop();
    }

    CATLASS_DEVICE static void FetchRows(BlockComm &blockComm, Params const &params, Arrival const &arrival)
    {
        MatrixCoord shape{arrival.block.rows, arrival.block.columns};
        RowMajor layoutSlot{shape.row(), shape.column(), TILE_N};
        auto gmSlot = Global<ElementD>(SumSlots(params), SlotOffset(params, arrival.tileIdx, arrival.first));
        auto gmBlock = DeliveredTo(params, arrival.block);
        blockComm(gmSlot, layoutSlot, gmBlock, params.layoutD.GetTileLayout(shape), shape, arrival.source);
    }

    static constexpr int64_t SYMMETRIC_BYTES = int64_t{1004} << 20;

    // A matrix as it lies in memory, and where its copy goes. With no lines, there is none.
    struct CopiedLines
    {
        GM_ADDR from;
        GM_ADDR to;
        uint32_t count;
        uint32_t bytes;
        // Between the copy's lines, in bytes.
        uint32_t stride;
    };

    // The cube cores take about twice as long over lines that start far from a 512-byte boundary. So the vector cores
    // copy such a matrix behind the slots during the first rounds, and later rounds read the copy. This points `ptr`
    // and `layout` at it, if enough tiles read each line to repay it. `used` is where the buffer's spare room starts.
    template <class Element, class Layout>
    CATLASS_DEVICE static CopiedLines PlaceCopy(GM_ADDR &ptr, Layout &layout, uint32_t readers, GM_ADDR base,
                                                int64_t &used)
    {
        constexpr bool ROW_MAJOR = std::is_same_v<Layout, RowMajor>;
        uint32_t bytes = layout.shape(ROW_MAJOR ? 1 : 0) * sizeof(Element);
        CopiedLines lines{ptr, base + used, layout.shape(ROW_MAJOR ? 0 : 1), bytes, RoundUp<512>(bytes)};
        int64_t end = used + int64_t{lines.count} * lines.stride;
        if (readers < 3 || bytes < 512 || bytes % 256 == 0 || end > SYMMETRIC_BYTES)
        {
            return CopiedLines{};
        }
        ptr = lines.to;
        layout = Layout{layout.shape(0), layout.shape(1), lines.stride / uint32_t{sizeof(Element)}};
        used = end;
        return lines;
    }

    struct AlignedCopies
    {
        // The parameters with which the cube cores read them.
        Params params;
        CopiedLines ofA{};
        CopiedLines ofB{};
    };

    CATLASS_DEVICE static AlignedCopies PlaceCopies(Params const &params, uint32_t tiles)
    {
        AlignedCopies copies{params};
        if (RoundCount(params, tiles) >= 4)
        {
            Params &aligned = copies.params;
            int64_t used = SlotElements(params) * 2 * sizeof(ElementD);
            uint32_t across = CeilDiv<TILE_N>(params.problemShape.n());
            copies.ofA = PlaceCopy<ElementA>(aligned.ptrA, aligned.layoutA, across, params.ptrSymmetric, used);
            uint32_t down = CeilDiv<TILE_M>(params.problemShape.m());
            copies.ofB = PlaceCopy<ElementB>(aligned.ptrB, aligned.layoutB, down, params.ptrSymmetric, used);
        }
        return copies;
    }

    // All vector cores take turns at pieces of the lines. These go through the two buffers that are CommBlock's.
    CATLASS_DEVICE void CopyLines(Params const &params, CopiedLines const &lines)
    {
        if (lines.count == 0)
        {
            return;
        }
        uint32_t room = params.comm.TileShape().row() * TILE_N * sizeof(ElementD);
        uint32_t rows = Max(room / lines.stride, 1U);
        uint32_t cores = AscendC::GetBlockNum() * AscendC::GetSubBlockNum();
        int32_t side = 0;
        // The buffers start out free.
        AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
        AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID1);
        for (uint32_t line = AscendC::GetBlockIdx() * rows; line < lines.count; line += cores * rows)
        {
            for (uint32_t first = 0; first < lines.bytes; first += room, side = 1 - side)
            {
                uint16_t count = Min(rows, lines.count - line);
                uint32_t bytes = Min(room, lines.bytes - first);
                auto buffer = resource.ubBuf.template GetBufferByByte<int8_t>(side * room);
                auto gmFrom = Global<int8_t>(lines.from, int64_t{line} * lines.bytes + first);
                auto gmTo = Global<int8_t>(lines.to, int64_t{line} * lines.stride + first);
                AscendC::DataCopyExtParams load(count, bytes, lines.bytes - bytes, 0, 0);
                // The piece before the last has left this buffer.
                AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(side);
                AscendC::DataCopyPad(buffer, gmFrom, load, AscendC::DataCopyPadExtParams<int8_t>());
                // This piece has arrived.
                AscendC::SetFlag<AscendC::HardEvent::MTE2_MTE3>(side);
                AscendC::WaitFlag<AscendC::HardEvent::MTE2_MTE3>(side);
                AscendC::DataCopyExtParams store(count, bytes, 0, lines.stride - bytes, 0);
                AscendC::DataCopyPad(gmTo, buffer, store);
                // Once it has left, a later piece may take its place.
                AscendC::SetFlag<AscendC::HardEvent::MTE3_MTE2>(side);
            }
        }
        // Every flag that is set has to be waited for.
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID0);
        AscendC::WaitFlag<AscendC::HardEvent::MTE3_MTE2>(EVENT_ID1);
    }

    // Tiles are numbered band by band, and a band is as wide as the product. Low bands leave the fewest rows for after
    // the last round. But each band reads all of B, so they are two tiles high if B does not stay in the L2 cache.
    CATLASS_DEVICE static uint32_t BandRows(Params const &params)
    {
        int64_t bytesOfB = int64_t{params.problemShape.k()} * params.problemShape.n() * sizeof(ElementB);
        return (bytesOfB <= int64_t{96} << 20 ? 1 : 2) * TILE_M;
    }

    CATLASS_DEVICE static uint32_t TilesPerBand(Params const &params)
    {
        return TilesOf(params, BandRows(params)).GetCoreLoops();
    }

    // The nth of the tiles that cover `rows` rows.
    CATLASS_DEVICE static Tile NthTile(Params const &params, uint32_t rows, uint32_t nth)
    {
        uint32_t first = nth / TilesPerBand(params) * BandRows(params);
        Tile tile = TileAt(TilesOf(params, Min(BandRows(params), rows - first)), nth % TilesPerBand(params));
        tile.row += first;
        return tile;
    }

    // How many of a group's rows its first `tiles` tiles complete.
    CATLASS_DEVICE static uint32_t CompleteRows(Params const &params, Tile const &group, uint32_t tiles)
    {
        bool all = tiles >= TilesOf(params, group.rows).GetCoreLoops();
        return all ? group.rows : tiles / TilesPerBand(params) * BandRows(params);
    }

    // `group` is rows of D that are tiled together, and `tiles` is the round, numbered among the group's tiles.
    CATLASS_DEVICE static void Finish(BlockEpilogue &epilogue, Params const &params, Tile const &group,
                                      Round const &tiles)
    {
        uint32_t first = CompleteRows(params, group, tiles.first);
        Tile band = RowsOf(group, first, CompleteRows(params, group, tiles.end) - first);
        epilogue(OperandsAt(params, band), band.rows);
    }

    // Runs the epilogue on the rows whose last tile was in this round.
    CATLASS_DEVICE void FinishRows(Params const &params, Round const &round, uint32_t movers)
    {
        BlockEpilogue epilogue(resource, movers);
        Finish(epilogue, params, Tile{0, 0, params.problemShape.m(), params.problemShape.n()}, round);
    }

    // The tiles that cover `rows` rows of a product, in the order that reuses the most of the cache.
    CATLASS_DEVICE static BlockMmadScheduler TilesOf(Params const &params, uint32_t rows)
    {
        GemmCoord shape{rows, params.problemShape.n(), params.problemShape.k()};
        return BlockMmadScheduler(shape, MatrixCoord{TILE_M, TILE_N});
    }

    CATLASS_DEVICE static Tile TileAt(BlockMmadScheduler tiles, uint32_t tileIdx)
    {
        GemmCoord coord = tiles.GetBlockCoord(tileIdx);
        GemmCoord shape = tiles.GetActualBlockShape(coord);
        return Tile{coord.m() * TILE_M, coord.n() * TILE_N, shape.m(), shape.n()};
    }

    // gmC = gmA x the tile's columns of B. Both tensors start at the tile's first row.
    CATLASS_DEVICE static void Multiply(BlockMmad &blockMmad, Params const &params, Tile const &tile,
                                        AscendC::GlobalTensor<ElementA> const &gmA, LayoutA const &layoutA,
                                        AscendC::GlobalTensor<ElementC> const &gmC, RowMajor const &layoutC)
    {
        GemmCoord shape{tile.rows, tile.columns, params.problemShape.k()};
        int64_t offsetB = params.layoutB.GetOffset(MatrixCoord{0U, tile.column});
        blockMmad(gmA, layoutA, Global<ElementB>(params.ptrB, offsetB), params.layoutB, gmC, layoutC, shape);
    }

    // Points the epilogue at a band of the product's rows, and at that band's part of each of its tensors.
    CATLASS_DEVICE static typename BlockEpilogue::Operands OperandsAt(Params const &params, Tile const &band)
    {
        int64_t row = band.row;
        uint32_t n = params.problemShape.n();
        typename BlockEpilogue::Operands operands;
        operands.width = n;
        operands.source = Global<ElementD>(params.ptrWorkspace, row * n);
        operands.result = Global<ElementD>(params.ptrD, row * n);
        operands.residual = Global<ElementD>(params.ptrResidual, row * n);
        operands.gamma = Global<ElementD>(params.ptrGamma);
        operands.h = Global<ElementD>(params.ptrH, row * n);
        operands.scalars = params.scalars;
        return operands;
    }

    template <class Element>
    CATLASS_DEVICE static AscendC::GlobalTensor<Element> Global(GM_ADDR ptr, int64_t offset = 0)
    {
        AscendC::GlobalTensor<Element> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element *>(ptr) + offset);
        return tensor;
    }

    static uint32_t RowsOfD(Arguments const &args) { return args.problemShape.m(); }

    Catlass::Arch::Resource<ArchTag> resource;
    Catlass::Arch::CrossCoreFlag stageFull[STAGES];
    Catlass::Arch::CrossCoreFlag stageFree[STAGES];
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_HPP
