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
// The rows of D are cut into strips of up to TILE_M, which go in rounds of commInterval strips for each rank. In a
// round, the vector cores of all ranks write the strips' rows of A into one stage of the symmetric buffer, in A's own
// layout. There are three stages: the cube cores multiply one and have the next ready, while the third fills.
// Nothing travels in round 0: the cube cores start on this rank's own rows, which they read from A.
// The product goes into the workspace, which holds two rounds, so that it can stay in the L2 cache.
// The vector cores run the epilogue on a round's rows while the cube cores multiply the next round's.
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
        // How many rounds the cube cores hold at a time. It is STAGES unless K is so large that only two stages fit.
        uint32_t held;
        // How many of this rank's own rows round 0 takes, at most.
        uint32_t headStart;

        CATLASS_HOST_DEVICE Params() {}
    };

    // The workspace holds two rounds of the int32 product.
    static size_t GetWorkspaceSize(Arguments const &args)
    {
        return size_t{Min(RowsOfD(args), MOST_PRODUCT_ROWS)} * args.problemShape.n() * sizeof(ElementC);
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
        FitRounds(params, args.commBlockShape, args.commTileShape);
        params.headStart = HeadStart(params);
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
            if (roundIdx > 0)
            {
                // Every rank's rows for this round have arrived.
                Catlass::Arch::CrossCoreWaitFlag(stageFull[roundIdx % STAGES]);
            }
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
        // Every rank has done with what its stages held in the last launch.
        aclshmemx_barrier_all_vec();
        for (uint32_t roundIdx = 1; roundIdx < RoundCount(params); ++roundIdx)
        {
            Send(params, roundIdx);
            if (roundIdx >= params.held)
            {
                Retire(params, roundIdx - params.held);
            }
            // Every rank's rows have landed, and every rank has retired the round whose stage the next one fills.
            aclshmemx_barrier_all_vec();
            // This core's own cube core may start on them.
            Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>(stageFull[roundIdx % STAGES]);
        }
        allSent = true;
        uint32_t rounds = RoundCount(params);
        for (uint32_t roundIdx = rounds - Min(rounds, params.held); roundIdx < rounds; ++roundIdx)
        {
            Retire(params, roundIdx);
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

    // Consecutive rows, or consecutive strips.
    struct Span
    {
        uint32_t first;
        uint32_t count;
    };

    // What two spans have in common. It may be empty.
    CATLASS_DEVICE static Span Overlap(Span const &one, Span const &other)
    {
        uint32_t first = Max(one.first, other.first);
        uint32_t end = Min(one.first + one.count, other.first + other.count);
        return Span{first, first < end ? end - first : 0};
    }

    static constexpr bool ROW_MAJOR_A = std::is_same_v<LayoutA, RowMajor>;
    static constexpr int64_t SYMMETRIC_BYTES = int64_t{1004} << 20;
    static constexpr uint32_t MOST_PRODUCT_ROWS = 8192;

    // Shortens the rounds if the buffers have no room for them, and shapes the pieces in which rows pass through UB.
    static void FitRounds(Params &params, MatrixCoord const &blockShape, MatrixCoord const &tileShape)
    {
        uint32_t leastRows = params.rankSize * TILE_M;
        int64_t shortStages = SYMMETRIC_BYTES / (RowBytes(params) * leastRows);
        // One stage more than the cube cores hold lets the next round be sent with no barrier before it.
        params.held = shortStages > STAGES ? STAGES : 1;
        int64_t fitting = shortStages / (params.held + 1);
        fitting = Min<int64_t>(fitting, MOST_PRODUCT_ROWS / (STAGES * leastRows));
        params.commInterval = Min<int64_t>(params.commInterval, fitting);

        // As wide as the rows allow, because few rows then need few copies.
        uint32_t elements = tileShape.row() * tileShape.column();
        uint32_t columns = ROW_MAJOR_A ? Min(elements, PaddedK(params)) : tileShape.column();
        params.comm = {blockShape, {MatrixCoord{elements / columns, columns}}};
    }

    // Rows start on 512-byte boundaries, which the cube cores load fastest.
    CATLASS_HOST_DEVICE static uint32_t PaddedK(Params const &params)
    {
        return RoundUp<512 / sizeof(ElementA)>(params.problemShape.k());
    }

    CATLASS_HOST_DEVICE static int64_t RowBytes(Params const &params)
    {
        return int64_t{PaddedK(params)} * sizeof(ElementA) + sizeof(float);
    }

    CATLASS_HOST_DEVICE static uint32_t StageRows(Params const &params)
    {
        return params.rankSize * params.commInterval * TILE_M;
    }

    // Rows of a matrix in A's layout, from `row` on, and the token scales of that matrix.
    struct Rows
    {
        GM_ADDR ptr;
        LayoutA layout;
        uint32_t row;
        GM_ADDR ptrScales;
    };

    CATLASS_DEVICE static Rows InA(Params const &params, uint32_t row)
    {
        return Rows{params.ptrA, params.layoutA, row, params.ptrTokenScale};
    }

    // A round's stage is at the same place on every rank. The token scales follow its last row.
    CATLASS_DEVICE static Rows InStage(Params const &params, uint32_t roundIdx, uint32_t row)
    {
        uint32_t rows = StageRows(params);
        GM_ADDR ptr = params.ptrSymmetric + roundIdx % (params.held + 1) * RowBytes(params) * rows;
        LayoutA layout{rows, params.problemShape.k(), ROW_MAJOR_A ? PaddedK(params) : rows};
        return Rows{ptr, layout, row, ptr + int64_t{rows} * PaddedK(params) * sizeof(ElementA)};
    }

    // Rows of A that go to a peer, and their place in its stage.
    struct Part
    {
        Span rowsA;
        uint32_t peer;
        Rows to;
    };

    // Up to TILE_M consecutive rows of D, and where their rows of A are.
    struct Strip
    {
        Span rowsD;
        Rows from;
        // A round has the next commInterval x rankSize numbers, whether or not it uses them all.
        uint32_t number;
    };

    // The rows of A that go from one rank to another are a flow. Every peer gets all of A.
    CATLASS_HOST_DEVICE static uint32_t FlowRows(Params const &params) { return params.problemShape.m(); }

    CATLASS_DEVICE static uint32_t FlowStart(Params const &, uint32_t /* peer */) { return 0; }

    CATLASS_DEVICE static uint32_t RoundRows(Params const &params) { return params.commInterval * TILE_M; }

    CATLASS_DEVICE static uint32_t RoundCount(Params const &params)
    {
        return 1 + CeilDiv(FlowRows(params), RoundRows(params));
    }

    // Flows that are shorter than a tile lie end to end in the stage, as they do in D, and share their strips.
    CATLASS_DEVICE static bool SharesStrips(Params const &params) { return FlowRows(params) < TILE_M; }

    CATLASS_DEVICE static Rows Slot(Params const &params, uint32_t roundIdx, uint32_t source)
    {
        return InStage(params, roundIdx, source * (SharesStrips(params) ? FlowRows(params) : RoundRows(params)));
    }

    // The rows of each flow that travel in a round.
    CATLASS_DEVICE static Span Sent(Params const &params, uint32_t roundIdx)
    {
        Span rows = roundIdx == 0 ? Span{} : Span{(roundIdx - 1) * RoundRows(params), RoundRows(params)};
        return Overlap(rows, Span{0, FlowRows(params)});
    }

    static constexpr int64_t L2_BYTES = int64_t{128} << 20;

    // A whole stage's worth of own rows lasts until round 1 has arrived, unless the links are the slower side.
    static uint32_t HeadStart(Params const &params)
    {
        // One strip does not repay a further pass over a B that is too large to stay in the L2 cache.
        int64_t bytesOfB = int64_t{params.problemShape.k()} * params.problemShape.n() * sizeof(ElementB);
        if (FlowRows(params) < 2 * TILE_M && bytesOfB > L2_BYTES)
        {
            return 0;
        }
        return StageRows(params);
    }

    // The rows of this rank's flow to itself that a round multiplies.
    CATLASS_DEVICE static Span Own(Params const &params, uint32_t roundIdx)
    {
        uint32_t first = roundIdx == 0 ? 0 : params.headStart + (roundIdx - 1) * RoundRows(params);
        uint32_t end = params.headStart + roundIdx * RoundRows(params);
        return SharesStrips(params) ? Span{} : Overlap(Span{first, end - first}, Span{0, FlowRows(params)});
    }

    // Hands `worker` the rows of A that go to a peer in a round.
    template <class Worker>
    CATLASS_DEVICE static void TakeParts(Worker &worker, Params const &params, uint32_t roundIdx, uint32_t peer)
    {
        if (peer == params.rankIdx && !SharesStrips(params))
        {
            return;
        }
        Span sent = Sent(params, roundIdx);
        Span rowsA{FlowStart(params, peer) + sent.first, sent.count};
        Work(worker, params, Part{rowsA, peer, Slot(params, roundIdx, params.rankIdx)});
    }

    // A round's strips, which all share B.
    struct Group
    {
        uint32_t roundIdx;
        uint32_t strips;
    };

    template <class Worker>
    CATLASS_DEVICE void TakeTiles(Worker &worker, Params const &params, uint32_t roundIdx, uint32_t cubeIdx)
    {
        uint32_t sent = Sent(params, roundIdx).count;
        uint32_t apart = (params.rankSize - 1) * CeilDiv<TILE_M>(sent) + CeilDiv<TILE_M>(Own(params, roundIdx).count);
        uint32_t strips = SharesStrips(params) ? CeilDiv<TILE_M>(params.rankSize * sent) : apart;
        TakeGroup(worker, params, Group{roundIdx, strips}, cubeIdx);
    }

    // D stacks the flows in rank order. This rank's own strips are the last of a round.
    CATLASS_DEVICE static Strip StripAt(Params const &params, Group const &group, uint32_t nth)
    {
        uint32_t number = group.roundIdx * params.rankSize * params.commInterval + nth;
        if (SharesStrips(params))
        {
            Span rows = Overlap(Span{nth * TILE_M, TILE_M}, Span{0, params.rankSize * FlowRows(params)});
            return Strip{rows, InStage(params, group.roundIdx, rows.first), number};
        }
        Span sent = Sent(params, group.roundIdx);
        uint32_t each = CeilDiv<TILE_M>(sent.count);
        if (uint32_t arrived = (params.rankSize - 1) * each; nth >= arrived)
        {
            Span own = Own(params, group.roundIdx);
            Span rows = Overlap(Span{own.first + (nth - arrived) * TILE_M, TILE_M}, own);
            Rows from = InA(params, FlowStart(params, params.rankIdx) + rows.first);
            return Strip{Span{params.rankIdx * FlowRows(params) + rows.first, rows.count}, from, number};
        }
        uint32_t source = (params.rankIdx + 1 + nth / each) % params.rankSize;
        Span rows = Overlap(Span{sent.first + nth % each * TILE_M, TILE_M}, sent);
        Rows from = Slot(params, group.roundIdx, source);
        from.row += rows.first - sent.first;
        return Strip{Span{source * FlowRows(params) + rows.first, rows.count}, from, number};
    }

    // One of `cores` cores that take turns at the blocks of some copies. Its next turn is `wait` blocks away.
    template <class Comm>
    struct Copier
    {
        Comm &comm;
        uint32_t cores;
        uint32_t wait;
    };

    // A line is what is contiguous in memory: a row of A, or a column if A is transposed. A block is commBlockM lines.
    template <class Comm>
    CATLASS_DEVICE static void Copy(Copier<Comm> &copier, Params const &params, Rows const &from, Rows const &to,
                                    uint32_t rows, uint32_t peer)
    {
        uint32_t lines = ROW_MAJOR_A || rows == 0 ? rows : params.problemShape.k();
        uint32_t length = ROW_MAJOR_A ? params.problemShape.k() : rows;
        uint32_t blockLines = params.comm.BlockShape().row();
        uint32_t blocks = CeilDiv(lines, blockLines);
        for (; copier.wait < blocks; copier.wait += copier.cores)
        {
            uint32_t first = copier.wait * blockLines;
            MatrixCoord shape{Min(blockLines, lines - first), length};
            RowMajor layoutFrom{shape.row(), length, from.layout.stride(ROW_MAJOR_A ? 0 : 1)};
            RowMajor layoutTo{shape.row(), length, to.layout.stride(ROW_MAJOR_A ? 0 : 1)};
            int64_t offsetFrom = from.layout.GetOffset(MatrixCoord{from.row, 0U}) + first * layoutFrom.stride(0);
            int64_t offsetTo = to.layout.GetOffset(MatrixCoord{to.row, 0U}) + first * layoutTo.stride(0);
            auto gmFrom = Global<ElementA>(from.ptr, offsetFrom);
            copier.comm(gmFrom, layoutFrom, Global<ElementA>(to.ptr, offsetTo), layoutTo, shape, peer);
        }
        copier.wait -= blocks;
    }

    // Writes this rank's rows for a round into their receivers' stages. Each peer has cores of its own if there are
    // enough, to keep every link busy.
    CATLASS_DEVICE void Send(Params const &params, uint32_t roundIdx)
    {
        if (!Communicates(params))
        {
            return;
        }
        uint32_t coresPerPeer = Max(params.commCores / params.rankSize, 1U);
        BlockComm blockComm(resource, params.comm);
        blockComm.InitBlockLoop();
        for (uint32_t task = CubeIdx(); task < coresPerPeer * params.rankSize; task += params.commCores)
        {
            Copier<BlockComm> copier{blockComm, coresPerPeer, task / params.rankSize};
            TakeParts(copier, params, roundIdx, (params.rankIdx + task) % params.rankSize);
        }
        blockComm.FinalizeBlockLoop();
    }

    CATLASS_DEVICE static void Work(Copier<BlockComm> &copier, Params const &params, Part const &part)
    {
        if (copier.wait == 0 && part.rowsA.count > 0)
        {
            // The scales travel as one row of bytes.
            MatrixCoord shape{1U, static_cast<uint32_t>(part.rowsA.count * sizeof(float))};
            RowMajor layout{shape.row(), shape.column()};
            auto gmFrom = Global<ElementA>(params.ptrTokenScale, part.rowsA.first * sizeof(float));
            auto gmTo = Global<ElementA>(part.to.ptrScales, part.to.row * sizeof(float));
            copier.comm(gmFrom, layout, gmTo, layout, shape, part.peer);
        }
        Copy(copier, params, InA(params, part.rowsA.first), part.to, part.rowsA.count, part.peer);
    }

    // While a vector core has rounds to send, it leaves the epilogue to others, so that no link waits for it. But it
    // helps if the product is so much wider than A that the epilogue would take twice as long as the sending.
    CATLASS_DEVICE bool SendersHelp(Params const &params) const
    {
        return allSent || params.rankSize * params.problemShape.n() > 8 * RowBytes(params);
    }

    CATLASS_DEVICE void Retire(Params const &params, uint32_t roundIdx)
    {
        // This core's own cube core has read the round's stage and stored its tiles.
        Catlass::Arch::CrossCoreWaitFlag(stageFree[roundIdx % STAGES]);
        BlockEpilogue epilogue(resource);
        TakeTiles(epilogue, params, roundIdx, CubeIdx());
    }

    // Hands `worker` the tiles of a group that fall to one cube core. All its strips are tiled together, whichever rank
    // they came from, so that a column of B serves them all while it is in the cache. The deal goes on from group to
    // group and from round to round, so that small groups still load the cores evenly.
    template <class Worker>
    CATLASS_DEVICE void TakeGroup(Worker &worker, Params const &params, Group const &group, uint32_t cubeIdx)
    {
        BlockMmadScheduler tiles = TilesOf(params, group.strips * TILE_M);
        uint32_t cores = AscendC::GetBlockNum();
        for (uint32_t nth = (cubeIdx + cores - nextCube) % cores; nth < tiles.GetCoreLoops(); nth += cores)
        {
            Tile tile = TileAt(tiles, nth);
            Strip strip = StripAt(params, group, tile.row / TILE_M);
            tile.row = strip.rowsD.first;
            tile.rows = strip.rowsD.count;
            Work(worker, params, strip, tile);
        }
        nextCube = (nextCube + tiles.GetCoreLoops()) % cores;
    }

    // Where a strip's product is in the workspace. Rounds take turns at its halves, unless it has room for all of D.
    CATLASS_DEVICE static int64_t ProductOffset(Params const &params, Strip const &strip)
    {
        uint32_t ringRows = STAGES * StageRows(params);
        uint32_t row = params.layoutD.shape(0) <= ringRows ? strip.rowsD.first : strip.number * TILE_M % ringRows;
        return int64_t{row} * params.problemShape.n();
    }

    CATLASS_DEVICE static void Work(BlockMmad &blockMmad, Params const &params, Strip const &strip, Tile const &tile)
    {
        auto gmA = Global<ElementA>(strip.from.ptr, strip.from.layout.GetOffset(MatrixCoord{strip.from.row, 0U}));
        auto gmProduct = Global<ElementC>(params.ptrWorkspace, ProductOffset(params, strip) + tile.column);
        Multiply(blockMmad, params, tile, gmA, strip.from.layout, gmProduct, params.layoutD);
    }

    // The two vector cores of the cube core that computed a tile share its rows.
    CATLASS_DEVICE void Work(BlockEpilogue &epilogue, Params const &params, Strip const &strip, Tile block)
    {
        uint32_t cut = CubeIdx() < params.commCores && !SendersHelp(params) ? 0 : block.rows / 2;
        Span share = AscendC::GetSubBlockIdx() == 0 ? Span{0, cut} : Span{cut, block.rows - cut};
        block.row += share.first;

        auto operands = OperandsAt(params, block);
        int64_t inStrip = params.layoutD.GetOffset(MatrixCoord{share.first, block.column});
        operands.source = Global<ElementC>(params.ptrWorkspace, ProductOffset(params, strip) + inStrip);
        operands.tokenScale = Global<float>(strip.from.ptrScales, strip.from.row + share.first);
        operands.channelScale = Global<float>(params.ptrChannelScale, block.column);
        operands.sourceStride = operands.resultStride;
        epilogue(operands, share.count, block.columns);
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
    bool allSent{false};
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ASCEND950_GATHER_PROJECTION_HPP
