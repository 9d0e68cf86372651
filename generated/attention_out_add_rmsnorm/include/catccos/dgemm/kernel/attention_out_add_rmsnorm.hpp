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
// The product's tiles are numbered so that tile t belongs to rank t % rankSize, and they go in rounds of commInterval
// tiles for each cube core. A round fills one stage of the symmetric buffer, a TILE_M x TILE_N slot for each tile.
// While the vector cores of all ranks drain that stage, the cube cores fill the next.
// Tiles are delivered into the workspace. After each round, the vector cores run the epilogue on the bands of rows that
// it has completed, while the cube cores multiply the next.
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
        for (uint32_t roundIdx = 0; roundIdx < RoundCount(params); ++roundIdx)
        {
            if (roundIdx >= STAGES)
            {
                // The stage still holds an earlier round until the vector cores have done with it.
                Catlass::Arch::CrossCoreWaitFlag(stageFree[roundIdx % STAGES]);
            }
            TakeTiles(blockMmad, params, RoundAt(params, roundIdx), AscendC::GetBlockIdx());
            // On the FIX pipe, so that the flag rises only after this core's tiles are in memory.
            Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_FIX>(stageFull[roundIdx % STAGES]);
        }
        // No TPipe is left to drain the pipes when the kernel returns.
        AscendC::PipeBarrier<PIPE_ALL>();
    }

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIV>(Params &params)
    {
        for (uint32_t roundIdx = 0; roundIdx < RoundCount(params); ++roundIdx)
        {
            Round round = RoundAt(params, roundIdx);
            // This core's own cube core has stored its tiles.
            Catlass::Arch::CrossCoreWaitFlag(stageFull[roundIdx % STAGES]);
            // So has every other, on every rank.
            aclshmemx_barrier_all_vec();
            Reduce(params, round);
            // Every rank has finished the sums of its own tiles, which all the others now read.
            aclshmemx_barrier_all_vec();
            Deliver(params, round);
            // No rank may refill the stage, in this launch or the next, while a peer still reads it.
            aclshmemx_barrier_all_vec();
            if (roundIdx + STAGES < RoundCount(params))
            {
                // Only if a later round waits for it: a flag left set would carry over into the next launch.
                Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>(stageFree[roundIdx % STAGES]);
            }
            FinishRows(params, round);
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

    // Tile numbers from `first` up to `end`.
    struct Round
    {
        uint32_t first;
        uint32_t end;
    };

    // A tile in the stage of rank `source` that goes into this rank's D.
    struct Arrival
    {
        uint32_t tileIdx;
        uint32_t source;
    };

    CATLASS_DEVICE static uint32_t TileCount(Params const &params)
    {
        return TilesOf(params, params.problemShape.m()).GetCoreLoops();
    }

    // Where a tile is in this rank's product.
    CATLASS_DEVICE static Tile Produced(Params const &params, uint32_t tileIdx)
    {
        return TileAt(TilesOf(params, params.problemShape.m()), tileIdx);
    }

    // D takes every tile, from the rank that summed it. Ranks start at different tiles, to keep every link busy.
    CATLASS_DEVICE static uint32_t ArrivalCount(Params const &, Round const &round) { return round.end - round.first; }

    CATLASS_DEVICE static Arrival Arriving(Params const &params, Round const &round, uint32_t nth)
    {
        uint32_t tileIdx = round.first + (params.rankIdx + nth) % ArrivalCount(params, round);
        return Arrival{tileIdx, tileIdx % params.rankSize};
    }

    // Where a tile goes in D.
    CATLASS_DEVICE static Tile Delivered(Params const &params, Arrival const &arrival)
    {
        return Produced(params, arrival.tileIdx);
    }

    CATLASS_DEVICE static uint32_t TilesPerRound(Params const &params)
    {
        return AscendC::GetBlockNum() * params.commInterval;
    }

    CATLASS_DEVICE static uint32_t RoundCount(Params const &params)
    {
        return CeilDiv(TileCount(params), TilesPerRound(params));
    }

    CATLASS_DEVICE static Round RoundAt(Params const &params, uint32_t roundIdx)
    {
        uint32_t first = roundIdx * TilesPerRound(params);
        return Round{first, Min(first + TilesPerRound(params), TileCount(params))};
    }

    // How many of a round's tiles belong to this rank, and the number of the nth of them.
    CATLASS_DEVICE static uint32_t OwnCount(Params const &params, Round const &round)
    {
        uint32_t first = OwnTile(params, round, 0);
        return first < round.end ? CeilDiv(round.end - first, params.rankSize) : 0;
    }

    CATLASS_DEVICE static uint32_t OwnTile(Params const &params, Round const &round, uint32_t nth)
    {
        uint32_t skipped = (params.rankIdx + params.rankSize - round.first % params.rankSize) % params.rankSize;
        return round.first + skipped + nth * params.rankSize;
    }

    // Where a row of a tile's slot is, in elements from the start of the stages. It is the same on every rank.
    CATLASS_DEVICE static int64_t SlotOffset(Params const &params, uint32_t tileIdx, uint32_t row)
    {
        return (int64_t{tileIdx % (STAGES * TilesPerRound(params))} * TILE_M + row) * TILE_N;
    }

    // Up to `rows` rows of a tile, from its row `first` on. There may be none.
    CATLASS_DEVICE static Tile RowsOf(Tile tile, uint32_t first, uint32_t rows)
    {
        tile.row += first;
        tile.rows = first < tile.rows ? Min(rows, tile.rows - first) : 0;
        return tile;
    }

    // Hands `worker` the tiles of the round that fall to one cube core.
    template <class Worker>
    CATLASS_DEVICE void TakeTiles(Worker &worker, Params const &params, Round const &round, uint32_t cubeIdx)
    {
        for (uint32_t tileIdx = round.first + cubeIdx; tileIdx < round.end; tileIdx += AscendC::GetBlockNum())
        {
            Work(worker, params, tileIdx);
        }
    }

    CATLASS_DEVICE static void Work(BlockMmad &blockMmad, Params const &params, uint32_t tileIdx)
    {
        Tile tile = Produced(params, tileIdx);
        auto gmA = Global<ElementA>(params.ptrA, params.layoutA.GetOffset(MatrixCoord{tile.row, 0U}));
        auto gmSlot = Global<ElementC>(params.ptrSymmetric, SlotOffset(params, tileIdx, 0));
        Multiply(blockMmad, params, tile, gmA, params.layoutA, gmSlot, RowMajor{TILE_M, TILE_N});
    }

    // Adds every peer's copy of this rank's tiles onto its own, in its own stage. A task is commBlockM rows of a tile.
    CATLASS_DEVICE void Reduce(Params const &params, Round const &round)
    {
        if (!Communicates(params))
        {
            return;
        }
        uint32_t tiles = OwnCount(params, round);
        uint32_t blockRows = params.comm.BlockShape().row();
        uint32_t peers = params.rankSize - 1;
        BlockComm blockComm(resource, params.comm);
        AscendC::SetAtomicAdd<ElementD>();
        blockComm.InitBlockLoop();
        for (uint32_t task = CubeIdx(); task < tiles * (TILE_M / blockRows); task += params.commCores)
        {
            uint32_t tileIdx = OwnTile(params, round, task % tiles);
            uint32_t first = task / tiles * blockRows;
            Tile block = RowsOf(Produced(params, tileIdx), first, blockRows);
            MatrixCoord shape{block.rows, block.columns};
            RowMajor layoutSlot{block.rows, block.columns, TILE_N};
            auto gmSlot = Global<ElementD>(params.ptrSymmetric, SlotOffset(params, tileIdx, first));
            for (uint32_t step = 0; step < peers; ++step)
            {
                // Tasks start at different peers, to keep every link busy.
                uint32_t peer = (params.rankIdx + 1 + (task + step) % peers) % params.rankSize;
                blockComm(gmSlot, layoutSlot, gmSlot, layoutSlot, shape, peer);
            }
        }
        // From here on, this core's loads wait for its sums to land.
        blockComm.FinalizeBlockLoop();
        AscendC::SetAtomicNone();
    }

    // Brings the round's finished tiles into the workspace. A task is commBlockM rows of a tile.
    CATLASS_DEVICE void Deliver(Params const &params, Round const &round)
    {
        if (!Communicates(params))
        {
            return;
        }
        uint32_t tiles = ArrivalCount(params, round);
        uint32_t blockRows = params.comm.BlockShape().row();
        BlockComm blockComm(resource, params.comm);
        blockComm.InitBlockLoop();
        for (uint32_t task = CubeIdx(); task < tiles * (TILE_M / blockRows); task += params.commCores)
        {
            Arrival arrival = Arriving(params, round, task % tiles);
            uint32_t first = task / tiles * blockRows;
            Tile block = RowsOf(Delivered(params, arrival), first, blockRows);
            int64_t offsetSlot = SlotOffset(params, arrival.tileIdx, first);
            MatrixCoord shape{block.rows, block.columns};
            RowMajor layoutSlot{block.rows, block.columns, TILE_N};
            auto gmSlot = Global<ElementD>(params.ptrSymmetric, offsetSlot);
            int64_t offsetD = params.layoutD.GetOffset(MatrixCoord{block.row, block.column});
            auto gmD = Global<ElementD>(params.ptrWorkspace, offsetD);
            blockComm(gmSlot, layoutSlot, gmD, params.layoutD.GetTileLayout(shape), shape, arrival.source);
        }
        blockComm.FinalizeBlockLoop();
    }

    // Tiles are numbered band by band, and a band is BAND_TILES tiles high and as wide as the product.
    static constexpr uint32_t BAND_TILES = 2;
    static_assert(std::is_same_v<BlockMmadScheduler, Catlass::Gemm::Block::GemmIdentityBlockSwizzle<BAND_TILES, 0>>,
                  "The maths on whole rows counts on this order of the tiles.");

    CATLASS_DEVICE static uint32_t TilesPerBand(Params const &params)
    {
        return BAND_TILES * CeilDiv<TILE_N>(params.problemShape.n());
    }

    // How many of a group's rows its first `tiles` tiles complete.
    CATLASS_DEVICE static uint32_t CompleteRows(Params const &params, Tile const &group, uint32_t tiles)
    {
        bool all = tiles >= TilesOf(params, group.rows).GetCoreLoops();
        return all ? group.rows : tiles / TilesPerBand(params) * BAND_TILES * TILE_M;
    }

    // `group` is rows of D that are tiled together, and `tiles` is the round, numbered among the group's tiles.
    CATLASS_DEVICE static void Finish(BlockEpilogue &epilogue, Params const &params, Tile const &group,
                                      Round const &tiles)
    {
        uint32_t first = CompleteRows(params, group, tiles.first);
        Tile band = RowsOf(group, first, CompleteRows(params, group, tiles.end) - first);
        epilogue(OperandsAt(params, band), band.rows);
    }

    // Runs the epilogue on the rows whose last tile this round has delivered.
    CATLASS_DEVICE void FinishRows(Params const &params, Round const &round)
    {
        BlockEpilogue epilogue(resource);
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

    // The cube core that this vector core belongs to.
    CATLASS_DEVICE static uint32_t CubeIdx() { return AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(); }

    // One vector core of each of the first commCores cube cores moves data between ranks.
    CATLASS_DEVICE static bool Communicates(Params const &params)
    {
        return AscendC::GetSubBlockIdx() == 0 && CubeIdx() < params.commCores;
    }

    static uint32_t RowsOfD(Arguments const &args) { return args.problemShape.m(); }

    Catlass::Arch::Resource<ArchTag> resource;
    Catlass::Arch::CrossCoreFlag stageFull[STAGES];
    Catlass::Arch::CrossCoreFlag stageFree[STAGES];
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ATTENTION_OUT_ADD_RMSNORM_HPP
