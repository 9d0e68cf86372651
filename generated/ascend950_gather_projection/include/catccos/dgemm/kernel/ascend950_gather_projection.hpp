/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef CATCCOS_DGEMM_KERNEL_ASCEND950_GATHER_PROJECTION_HPP
#define CATCCOS_DGEMM_KERNEL_ASCEND950_GATHER_PROJECTION_HPP

#include "catccos/catccos.hpp"
#include "catccos/dgemm/kernel/ascend950_gather_projection_epilogue.hpp"
#include "catlass/arch/cross_core_sync.hpp"
#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/layout/layout.hpp"
#include "catlass/matrix_coord.hpp"
#include "shmem.h"

namespace Catccos::DGemm::Kernel
{

// AllGather, then Matmul:
//   D = (every rank's A, stacked in rank order) x B
// with the epilogue dequant, silu.
//
// The rows of A that go from one rank to another are a flow. Flows move in rounds of commInterval x TILE_M rows. A
// round fills one stage of each receiver's symmetric buffer, a slot for each sender, in A's own layout. While the cube
// cores multiply that stage, the vector cores of all ranks fill the next.
template <class BlockMmad_, class BlockMmadScheduler_, class BlockComm_, class ElementD_, uint32_t STAGES_>
class Ascend950GatherProjection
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
    using LayoutA = typename BlockMmad::TileCopy::LayoutTagA;
    using LayoutB = typename BlockMmad::TileCopy::LayoutTagB;

    static constexpr uint32_t TILE_M = tla::get<0>(typename BlockMmad::L1TileShape{});
    static constexpr uint32_t TILE_N = tla::get<1>(typename BlockMmad::L1TileShape{});
    static constexpr uint32_t STAGES = STAGES_;

    using BlockEpilogue = Ascend950GatherProjectionEpilogue<ArchTag, ElementD, TILE_N>;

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
        // [ranks * M, N]: result
        GM_ADDR ptrD;
        // [M]: scale of each row of A
        GM_ADDR ptrTokenScale;
        // [N]: scale of each column of B
        GM_ADDR ptrChannelScale;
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
        GM_ADDR ptrTokenScale;
        GM_ADDR ptrChannelScale;
        GM_ADDR ptrSymmetric;
        GM_ADDR ptrWorkspace;
        LayoutA layoutA;
        LayoutB layoutB;
        RowMajor layoutD;
        typename BlockComm::Params comm;

        CATLASS_HOST_DEVICE Params() {}
    };

    // The workspace holds the int32 product, which has D's shape.
    static size_t GetWorkspaceSize(Arguments const &args)
    {
        return size_t{RowsOfD(args)} * args.problemShape.n() * sizeof(ElementC);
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
        params.ptrTokenScale = args.ptrTokenScale;
        params.ptrChannelScale = args.ptrChannelScale;
        params.ptrSymmetric = args.ptrSymmetric;
        params.ptrWorkspace = workspace;
        params.layoutA = LayoutA{args.problemShape.m(), args.problemShape.k()};
        params.layoutB = LayoutB{args.problemShape.k(), args.problemShape.n()};
        params.layoutD = RowMajor{RowsOfD(args), args.problemShape.n()};
        params.comm = {args.commBlockShape, {args.commTileShape}};
        return params;
    }

    CATLASS_DEVICE Ascend950GatherProjection()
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
        for (uint32_t roundIdx = 0; roundIdx < RoundCount(params); ++roundIdx)
        {
            // Every rank's rows for this round have arrived.
            Catlass::Arch::CrossCoreWaitFlag(stageFull[roundIdx % STAGES]);
            TakeTiles(blockMmad, params, roundIdx, AscendC::GetBlockIdx());
            // On the FIX pipe, so that the flag rises only after this core has read the stage and stored its tiles.
            Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_FIX>(stageFree[roundIdx % STAGES]);
        }
        // No TPipe is left to drain the pipes when the kernel returns.
        AscendC::PipeBarrier<PIPE_ALL>();
    }

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIV>(Params &params)
    {
        for (uint32_t roundIdx = 0; roundIdx < RoundCount(params); ++roundIdx)
        {
            // Every rank has done with what the stage held, in this launch or the one before.
            aclshmemx_barrier_all_vec();
            Send(params, roundIdx);
            // Every rank's rows have landed.
            aclshmemx_barrier_all_vec();
            // This core's own cube core may start on them.
            Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>(stageFull[roundIdx % STAGES]);
            if (roundIdx > 0)
            {
                Retire(params, roundIdx - 1);
            }
        }
        Retire(params, RoundCount(params) - 1);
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

    // Consecutive rows.
    struct Span
    {
        uint32_t first;
        uint32_t rows;
    };

    // Rows of one sender's flow that share their B, and the row of D that the first of them gives.
    struct Group
    {
        uint32_t source;
        Span span;
        uint32_t rowD;
    };

    static_assert(STAGES >= 2, "A round is sent before the one before it is retired.");
    static constexpr bool ROW_MAJOR_A = std::is_same_v<LayoutA, RowMajor>;

    CATLASS_DEVICE static uint32_t LongestFlow(Params const &params) { return params.problemShape.m(); }

    // Every peer gets all of A.
    CATLASS_DEVICE static Span Flow(Params const &params, uint32_t /* peer */) { return Span{0, LongestFlow(params)}; }

    // Hands `worker` what has come from each rank, which D stacks in rank order.
    template <class Worker>
    CATLASS_DEVICE void TakeTiles(Worker &worker, Params const &params, uint32_t roundIdx, uint32_t cubeIdx)
    {
        for (uint32_t source = 0; source < params.rankSize; ++source)
        {
            Group group{source, Span{0, LongestFlow(params)}, source * LongestFlow(params)};
            TakeGroup(worker, params, roundIdx, cubeIdx, group);
        }
    }

    CATLASS_DEVICE static uint32_t RoundRows(Params const &params) { return params.commInterval * TILE_M; }

    CATLASS_DEVICE static uint32_t RoundCount(Params const &params)
    {
        return CeilDiv(LongestFlow(params), RoundRows(params));
    }

    // The part of some rows of a flow that moves in a round. It may be empty.
    CATLASS_DEVICE static Span InRound(Params const &params, uint32_t roundIdx, Span const &span)
    {
        uint32_t first = Max(span.first, roundIdx * RoundRows(params));
        uint32_t end = Min(span.first + span.rows, (roundIdx + 1) * RoundRows(params));
        return Span{first, first < end ? end - first : 0};
    }

    // Rows start on 512-byte boundaries, which the cube cores load fastest.
    CATLASS_DEVICE static uint32_t PaddedK(Params const &params)
    {
        return RoundUp<512 / sizeof(ElementA)>(params.problemShape.k());
    }

    CATLASS_DEVICE static LayoutA SlotLayout(Params const &params)
    {
        return LayoutA{RoundRows(params), params.problemShape.k(), ROW_MAJOR_A ? PaddedK(params) : RoundRows(params)};
    }

    // A sender's slot in a round's stage. It is at the same place on every rank.
    CATLASS_DEVICE static GM_ADDR Slot(Params const &params, uint32_t roundIdx, uint32_t source)
    {
        int64_t rowBytes = PaddedK(params) * sizeof(ElementA) + sizeof(float);
        return params.ptrSymmetric + (roundIdx % STAGES * params.rankSize + source) * rowBytes * RoundRows(params);
    }

    // The rows' token scales follow them in the slot.
    CATLASS_DEVICE static GM_ADDR SlotScales(Params const &params, uint32_t roundIdx, uint32_t source)
    {
        return Slot(params, roundIdx, source) + int64_t{RoundRows(params)} * PaddedK(params) * sizeof(ElementA);
    }

    // A line is what is contiguous in memory: a row of A, or a column if A is transposed. A task is commBlockM lines.
    CATLASS_DEVICE static uint32_t TaskCount(Params const &params)
    {
        uint32_t lines = ROW_MAJOR_A ? RoundRows(params) : params.problemShape.k();
        return CeilDiv(lines, params.comm.BlockShape().row()) * params.rankSize;
    }

    // Rows of a matrix in A's layout, from `row` on.
    struct Rows
    {
        GM_ADDR ptr;
        LayoutA layout;
        uint32_t row;
    };

    template <class Comm>
    CATLASS_DEVICE static void CopyLines(Comm &comm, Params const &params, uint32_t task, Rows const &from,
                                         Rows const &to, uint32_t rows, uint32_t peer)
    {
        uint32_t lines = ROW_MAJOR_A ? rows : params.problemShape.k();
        uint32_t first = task / params.rankSize * params.comm.BlockShape().row();
        if (rows == 0 || first >= lines)
        {
            return;
        }
        uint32_t length = ROW_MAJOR_A ? params.problemShape.k() : rows;
        MatrixCoord shape{Min(params.comm.BlockShape().row(), lines - first), length};
        RowMajor layoutFrom{shape.row(), length, from.layout.stride(ROW_MAJOR_A ? 0 : 1)};
        RowMajor layoutTo{shape.row(), length, to.layout.stride(ROW_MAJOR_A ? 0 : 1)};
        int64_t offsetFrom = from.layout.GetOffset(MatrixCoord{from.row, 0U}) + first * layoutFrom.stride(0);
        int64_t offsetTo = to.layout.GetOffset(MatrixCoord{to.row, 0U}) + first * layoutTo.stride(0);
        auto gmFrom = Global<ElementA>(from.ptr, offsetFrom);
        comm(gmFrom, layoutFrom, Global<ElementA>(to.ptr, offsetTo), layoutTo, shape, peer);
    }

    // Writes the round's part of each flow into this rank's slot at its receiver.
    CATLASS_DEVICE void Send(Params const &params, uint32_t roundIdx)
    {
        if (!Communicates(params))
        {
            return;
        }
        Rows slot{Slot(params, roundIdx, params.rankIdx), SlotLayout(params), 0};
        BlockComm blockComm(resource, params.comm);
        blockComm.InitBlockLoop();
        for (uint32_t task = CubeIdx(); task < TaskCount(params); task += params.commCores)
        {
            // Neighbouring tasks write to different peers, to keep every link busy.
            uint32_t peer = (params.rankIdx + task) % params.rankSize;
            Span flow = Flow(params, peer);
            Span part = InRound(params, roundIdx, Span{0, flow.rows});
            Rows rowsA{params.ptrA, params.layoutA, flow.first + part.first};
            CopyLines(blockComm, params, task, rowsA, slot, part.rows, peer);
            if (task < params.rankSize && part.rows > 0)
            {
                // The scales travel as one row of bytes.
                MatrixCoord shape{1U, static_cast<uint32_t>(part.rows * sizeof(float))};
                RowMajor layout{shape.row(), shape.column()};
                auto gmScales = Global<ElementA>(params.ptrTokenScale, int64_t{rowsA.row} * sizeof(float));
                auto gmSlotScales = Global<ElementA>(SlotScales(params, roundIdx, params.rankIdx));
                blockComm(gmScales, layout, gmSlotScales, layout, shape, peer);
            }
        }
        blockComm.FinalizeBlockLoop();
    }

    CATLASS_DEVICE void Retire(Params const &params, uint32_t roundIdx)
    {
        // This core's own cube core has read the round's stage and stored its tiles.
        Catlass::Arch::CrossCoreWaitFlag(stageFree[roundIdx % STAGES]);
        BlockEpilogue epilogue(resource);
        TakeTiles(epilogue, params, roundIdx, CubeIdx());
    }

    // Where a tile's rows of A are in a stage.
    struct Staged
    {
        uint32_t roundIdx;
        uint32_t source;
        uint32_t row;
    };

    // Hands `worker` the tiles of a group's rows in this round that fall to one cube core. The deal goes on from group
    // to group and from round to round, so that small groups still load the cores evenly.
    template <class Worker>
    CATLASS_DEVICE void TakeGroup(Worker &worker, Params const &params, uint32_t roundIdx, uint32_t cubeIdx,
                                  Group const &group)
    {
        Span part = InRound(params, roundIdx, group.span);
        BlockMmadScheduler tiles = TilesOf(params, part.rows);
        uint32_t cores = AscendC::GetBlockNum();
        for (uint32_t nth = (cubeIdx + cores - nextCube) % cores; nth < tiles.GetCoreLoops(); nth += cores)
        {
            Tile tile = TileAt(tiles, nth);
            Staged staged{roundIdx, group.source, part.first % RoundRows(params) + tile.row};
            tile.row += group.rowD + part.first - group.span.first;
            Work(worker, params, tile, staged);
        }
        nextCube = (nextCube + tiles.GetCoreLoops()) % cores;
    }

    CATLASS_DEVICE static void Work(BlockMmad &blockMmad, Params const &params, Tile const &tile, Staged const &staged)
    {
        LayoutA layoutSlot = SlotLayout(params);
        int64_t offsetSlot = layoutSlot.GetOffset(MatrixCoord{staged.row, 0U});
        int64_t offsetD = params.layoutD.GetOffset(MatrixCoord{tile.row, tile.column});
        auto gmSlot = Global<ElementA>(Slot(params, staged.roundIdx, staged.source), offsetSlot);
        auto gmProduct = Global<ElementC>(params.ptrWorkspace, offsetD);
        Multiply(blockMmad, params, tile, gmSlot, layoutSlot, gmProduct, params.layoutD);
    }

    // The two vector cores of the cube core that computed a tile take half of its rows each.
    CATLASS_DEVICE static void Work(BlockEpilogue &epilogue, Params const &params, Tile block, Staged const &staged)
    {
        uint32_t share = CeilDiv(block.rows, static_cast<uint32_t>(AscendC::GetSubBlockNum()));
        uint32_t first = AscendC::GetSubBlockIdx() * share;
        block.row += first;
        block.rows = Min(share, block.rows - first);

        auto operands = OperandsAt(params, block);
        int64_t offsetD = params.layoutD.GetOffset(MatrixCoord{block.row, block.column});
        operands.source = Global<ElementC>(params.ptrWorkspace, offsetD);
        operands.tokenScale = Global<float>(SlotScales(params, staged.roundIdx, staged.source), staged.row + first);
        operands.channelScale = Global<float>(params.ptrChannelScale, block.column);
        operands.sourceStride = operands.resultStride;
        epilogue(operands, block.rows, block.columns);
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
        auto tensorA = TopLeftView(gmA, layoutA, shape.m(), shape.k());
        auto tensorB = TopLeftView(Global<ElementB>(params.ptrB, offsetB), params.layoutB, shape.k(), shape.n());
        auto tensorC = TopLeftView(gmC, layoutC, shape.m(), shape.n());
        blockMmad(tensorA, tensorB, tensorC, shape);
    }

    // The first rows and columns of a matrix, as a TLA tensor.
    template <class Element, class Layout>
    CATLASS_DEVICE static auto TopLeftView(AscendC::GlobalTensor<Element> const &gm, Layout const &layout,
                                           uint32_t rows, uint32_t columns)
    {
        auto tensor = tla::MakeTensor(gm, tla::MakeLayoutFromTag(layout), Catlass::Arch::PositionGM{});
        return GetTile(tensor, tla::MakeCoord(0U, 0U), tla::MakeShape(rows, columns));
    }

    // Points the epilogue at a block of D, and at that block's part of each step's tensor.
    CATLASS_DEVICE static typename BlockEpilogue::Operands OperandsAt(Params const &params, Tile const &block)
    {
        int64_t offset = params.layoutD.GetOffset(MatrixCoord{block.row, block.column});
        typename BlockEpilogue::Operands operands;
        operands.result = Global<ElementD>(params.ptrD, offset);
        operands.resultStride = params.problemShape.n();
        return operands;
    }

    template <class Element>
    CATLASS_DEVICE static AscendC::GlobalTensor<Element> Global(GM_ADDR ptr, int64_t offset = 0)
    {
        AscendC::GlobalTensor<Element> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element *>(ptr) + offset);
        return tensor;
    }

    // The cube core that this vector core belongs to.
    CATLASS_DEVICE static uint32_t CubeIdx() { return AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(); }

    // One vector core of each of the first commCores cube cores moves data between ranks.
    CATLASS_DEVICE static bool Communicates(Params const &params)
    {
        return AscendC::GetSubBlockIdx() == 0 && CubeIdx() < params.commCores;
    }

    static uint32_t RowsOfD(Arguments const &args) { return args.rankSize * args.problemShape.m(); }

    Catlass::Arch::Resource<ArchTag> resource;
    Catlass::Arch::CrossCoreFlag stageFull[STAGES];
    Catlass::Arch::CrossCoreFlag stageFree[STAGES];
    // The cube core that gets the next tile.
    uint32_t nextCube{0};
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ASCEND950_GATHER_PROJECTION_HPP
