/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef CATCCOS_DGEMM_KERNEL_MOE_DISPATCH_HPP
#define CATCCOS_DGEMM_KERNEL_MOE_DISPATCH_HPP

#include "catccos/catccos.hpp"
#include "catccos/dgemm/kernel/moe_dispatch_epilogue.hpp"
#include "catlass/arch/cross_core_sync.hpp"
#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/layout/layout.hpp"
#include "catlass/matrix_coord.hpp"
#include "shmem.h"

namespace Catccos::DGemm::Kernel
{

// AllToAllV, then grouped Matmul:
//   D = for each of this rank's experts e, for each rank r: (A[r]'s tokens for e) x B[e]
// with the epilogue silu.
//
// The rows of D are cut into strips of up to TILE_M, which go in rounds of commInterval strips for each rank. In a
// round, the vector cores of all ranks write the strips' rows of A into one stage of the symmetric buffer, in A's own
// layout. There are three stages: the cube cores multiply one and have the next ready, while the third fills.
// The vector cores run the epilogue on a round's rows while the cube cores multiply the next round's.
template <class BlockMmad_, class BlockMmadScheduler_, class BlockComm_, class ElementD_, uint32_t STAGES_>
class MoeDispatch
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

    using BlockEpilogue = MoeDispatchEpilogue<ArchTag, ElementD, TILE_N>;

    // What the caller gives. Shapes are on each rank.
    struct Arguments
    {
        GemmCoord problemShape;
        uint32_t rankIdx;
        uint32_t rankSize;
        uint32_t expertNum;
        uint32_t commInterval;
        // [M, K]: tokens, sorted by expert
        GM_ADDR ptrA;
        // [experts / ranks, K, N]: this rank's experts' weights
        GM_ADDR ptrB;
        // [ranks * M, N]: result; rows past the last token are not written
        GM_ADDR ptrD;
        // [experts]: this rank's tokens for each expert
        GM_ADDR ptrLocalTokens;
        // [ranks, experts / ranks]: each rank's tokens for this rank's experts
        GM_ADDR ptrGlobalTokens;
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
        uint32_t expertsPerRank;
        uint32_t commInterval;
        uint32_t commCores;
        GM_ADDR ptrA;
        GM_ADDR ptrB;
        GM_ADDR ptrD;
        GM_ADDR ptrLocalTokens;
        GM_ADDR ptrGlobalTokens;
        GM_ADDR ptrSymmetric;
        LayoutA layoutA;
        LayoutB layoutB;
        RowMajor layoutD;
        typename BlockComm::Params comm;
        // How many rounds the cube cores hold at a time. It is STAGES unless K is so large that only two stages fit.
        uint32_t held;

        CATLASS_HOST_DEVICE Params() {}
    };

    static size_t GetWorkspaceSize(Arguments const &) { return 0; }

    static Params ToUnderlyingArguments(Arguments const &args, uint8_t * /* workspace */ = nullptr)
    {
        Params params;
        params.problemShape = args.problemShape;
        params.rankIdx = args.rankIdx;
        params.rankSize = args.rankSize;
        params.expertsPerRank = args.expertNum / args.rankSize;
        params.commInterval = args.commInterval;
        // The tasks rotate over the peers by themselves, so only the product of the two splits matters.
        params.commCores = args.commCoreSplit.row() * args.commCoreSplit.column();
        params.ptrA = args.ptrA;
        params.ptrB = args.ptrB;
        params.ptrD = args.ptrD;
        params.ptrLocalTokens = args.ptrLocalTokens;
        params.ptrGlobalTokens = args.ptrGlobalTokens;
        params.ptrSymmetric = args.ptrSymmetric;
        params.layoutA = LayoutA{args.problemShape.m(), args.problemShape.k()};
        params.layoutB = LayoutB{args.problemShape.k(), args.problemShape.n()};
        params.layoutD = RowMajor{RowsOfD(args), args.problemShape.n()};
        FitRounds(params, args.commBlockShape, args.commTileShape);
        return params;
    }

    CATLASS_DEVICE MoeDispatch()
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
            if (roundIdx == 0)
            {
                // The proposals have landed with the first rows.
                roundCount = GreatestProposal(params);
            }
        }
        // No TPipe is left to drain the pipes when the kernel returns.
        AscendC::PipeBarrier<PIPE_ALL>();
    }

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIV>(Params &params)
    {
        WriteDirectory(params);
        // Every rank has done with what its stages held in the last launch, and has written its directory.
        aclshmemx_barrier_all_vec();
        Propose(params, RoundsNeeded(params));
        for (uint32_t roundIdx = 0; roundIdx < RoundCount(params); ++roundIdx)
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
            if (roundIdx == 0)
            {
                // The proposals have landed with the first rows.
                roundCount = GreatestProposal(params);
            }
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
        uint32_t expert;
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

    // Shortens the rounds if the buffer has no room for them, and shapes the pieces in which rows pass through UB.
    static void FitRounds(Params &params, MatrixCoord const &blockShape, MatrixCoord const &tileShape)
    {
        uint32_t leastRows = params.rankSize * TILE_M;
        int64_t shortStages = (SYMMETRIC_BYTES - HeadBytes(params)) / (RowBytes(params) * leastRows);
        // One stage more than the cube cores hold lets the next round be sent with no barrier before it.
        params.held = shortStages > STAGES ? STAGES : 1;
        int64_t fitting = shortStages / (params.held + 1);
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
        return int64_t{PaddedK(params)} * sizeof(ElementA);
    }

    CATLASS_HOST_DEVICE static uint32_t StageRows(Params const &params)
    {
        return params.rankSize * params.commInterval * TILE_M;
    }

    // Rows of a matrix in A's layout, from `row` on.
    struct Rows
    {
        GM_ADDR ptr;
        LayoutA layout;
        uint32_t row;
    };

    CATLASS_DEVICE static Rows InA(Params const &params, uint32_t row)
    {
        return Rows{params.ptrA, params.layoutA, row};
    }

    // A round's stage is at the same place on every rank.
    CATLASS_DEVICE static Rows InStage(Params const &params, uint32_t roundIdx, uint32_t row)
    {
        uint32_t rows = StageRows(params);
        GM_ADDR ptr = params.ptrSymmetric + HeadBytes(params) + roundIdx % (params.held + 1) * RowBytes(params) * rows;
        LayoutA layout{rows, params.problemShape.k(), ROW_MAJOR_A ? PaddedK(params) : rows};
        return Rows{ptr, layout, row};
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
    };

    // This rank's tokens for an expert, which is numbered over all ranks.
    CATLASS_DEVICE static uint32_t LocalTokens(Params const &params, uint32_t expert)
    {
        return Global<int32_t>(params.ptrLocalTokens).GetValue(expert);
    }

    // A rank's tokens for one of this rank's experts.
    CATLASS_DEVICE static uint32_t GlobalTokens(Params const &params, uint32_t rank, uint32_t expert)
    {
        return Global<int32_t>(params.ptrGlobalTokens).GetValue(rank * params.expertsPerRank + expert);
    }

    CATLASS_DEVICE static uint32_t LocalTokensBefore(Params const &params, uint32_t end)
    {
        uint32_t tokens = 0;
        for (uint32_t expert = 0; expert < end; ++expert)
        {
            tokens += LocalTokens(params, expert);
        }
        return tokens;
    }

    // Each rank's proposal has a line of the data cache to itself, because a store goes to memory as a whole line.
    static constexpr uint32_t CACHE_LINE_BYTES = 64;
    static constexpr uint32_t PROPOSAL_BYTES = 16 * CACHE_LINE_BYTES;

    // Tells every rank this rank's number. It stands between two barriers: before the first, a peer may still be in its
    // last launch, and after the second the number has landed.
    CATLASS_DEVICE static void Propose(Params const &params, uint32_t number)
    {
        auto line = reinterpret_cast<__gm__ int32_t *>(params.ptrSymmetric + params.rankIdx * CACHE_LINE_BYTES);
        uint32_t cores = AscendC::GetBlockNum() * AscendC::GetSubBlockNum();
        for (uint32_t peer = AscendC::GetBlockIdx(); peer < params.rankSize; peer += cores)
        {
            aclshmemx_signal_op(line, number, ACLSHMEM_SIGNAL_SET, peer);
        }
    }

    // The same on every rank. It reads only this rank's memory.
    CATLASS_DEVICE static uint32_t GreatestProposal(Params const &params)
    {
        uint32_t greatest = 0;
        for (uint32_t rank = 0; rank < params.rankSize; ++rank)
        {
            auto line = Global<uint32_t>(params.ptrSymmetric + rank * CACHE_LINE_BYTES);
            Flush(line);
            greatest = Max(greatest, line.GetValue(0));
        }
        return greatest;
    }

    // Nothing keeps a core's data cache in step with memory. This writes a line back if it was changed, and drops it.
    CATLASS_DEVICE static void Flush(AscendC::GlobalTensor<uint32_t> const &line)
    {
        using AscendC::CacheLine, AscendC::DcciDst;
        // The empty statements keep the compiler from moving a load or a store across the flush.
        __asm__ __volatile__("" ::: "memory");
        AscendC::DataCacheCleanAndInvalid<uint32_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(line);
        __asm__ __volatile__("" ::: "memory");
    }

    // A rank's strips are numbered expert by expert, and each holds the expert's tokens from whichever ranks they come.
    // So a sender has to know where its tokens stand among the others'. Each rank says so in a directory after the
    // proposals, which has a page for each sender. No core reads a page before the first barrier, so none has an old
    // one in its data cache.
    struct Entry
    {
        // An expert's tokens from all ranks, and those from the ranks before the sender.
        uint32_t rows;
        uint32_t rowsBefore;
    };

    CATLASS_HOST_DEVICE static int64_t PageBytes(Params const &params)
    {
        return RoundUp<512>(params.expertsPerRank * sizeof(Entry));
    }

    CATLASS_HOST_DEVICE static int64_t HeadBytes(Params const &params)
    {
        return PROPOSAL_BYTES + params.rankSize * PageBytes(params);
    }

    CATLASS_DEVICE static AscendC::GlobalTensor<uint32_t> Page(Params const &params, uint32_t receiver, uint32_t sender)
    {
        auto ptrHead = reinterpret_cast<GM_ADDR>(aclshmem_ptr(params.ptrSymmetric, receiver));
        return Global<uint32_t>(ptrHead + PROPOSAL_BYTES + sender * PageBytes(params));
    }

    CATLASS_DEVICE static Entry EntryAt(AscendC::GlobalTensor<uint32_t> const &page, uint32_t expert)
    {
        return Entry{page.GetValue(2 * expert), page.GetValue(2 * expert + 1)};
    }

    // No peer touches a rank's buffer between launches, so this needs no barrier before it.
    CATLASS_DEVICE static void WriteDirectory(Params const &params)
    {
        uint32_t cores = AscendC::GetBlockNum() * AscendC::GetSubBlockNum();
        for (uint32_t sender = AscendC::GetBlockIdx(); sender < params.rankSize; sender += cores)
        {
            auto page = Page(params, params.rankIdx, sender);
            for (uint32_t expert = 0; expert < params.expertsPerRank; ++expert)
            {
                Entry entry{};
                for (uint32_t rank = 0; rank < params.rankSize; ++rank)
                {
                    entry.rowsBefore = rank == sender ? entry.rows : entry.rowsBefore;
                    entry.rows += GlobalTokens(params, rank, expert);
                }
                page.SetValue(2 * expert, entry.rows);
                page.SetValue(2 * expert + 1, entry.rowsBefore);
            }
            // This writes the data cache back, which a barrier does not do.
            aclshmem_quiet();
        }
    }

    // The numbers of the strips that a round holds.
    CATLASS_DEVICE static Span RoundStrips(Params const &params, uint32_t roundIdx)
    {
        uint32_t strips = params.rankSize * params.commInterval;
        return Span{roundIdx * strips, strips};
    }

    // For this rank's own experts. There is always one round, which carries the proposals.
    CATLASS_DEVICE static uint32_t RoundsNeeded(Params const &params)
    {
        auto page = Page(params, params.rankIdx, params.rankIdx);
        uint32_t strips = 0;
        for (uint32_t expert = 0; expert < params.expertsPerRank; ++expert)
        {
            strips += CeilDiv<TILE_M>(EntryAt(page, expert).rows);
        }
        return Max(CeilDiv(strips, RoundStrips(params, 0).count), 1U);
    }

    // All ranks must meet at the same barriers, so each runs as many rounds as the busiest needs.
    CATLASS_DEVICE uint32_t RoundCount(Params const &) const { return roundCount; }

    // The rows of an expert's nth strip, among its `rows`. Those are sorted by sender, so the strips are cut into a run
    // for each rank and taken from the runs in turn: a round then has some rows on every link.
    CATLASS_DEVICE static Span StripRows(Params const &params, uint32_t rows, uint32_t nth)
    {
        uint32_t strips = CeilDiv<TILE_M>(rows);
        uint32_t run = nth % params.rankSize;
        uint32_t runStart = run * (strips / params.rankSize) + Min(run, strips % params.rankSize);
        return Overlap(Span{(runStart + nth / params.rankSize) * TILE_M, TILE_M}, Span{0, rows});
    }

    // Hands `worker` the rows of A that go to a peer in a round. A is sorted by expert.
    template <class Worker>
    CATLASS_DEVICE static void TakeParts(Worker &worker, Params const &params, uint32_t roundIdx, uint32_t peer)
    {
        auto page = Page(params, peer, params.rankIdx);
        Span round = RoundStrips(params, roundIdx);
        uint32_t rowA = LocalTokensBefore(params, peer * params.expertsPerRank);
        uint32_t stripsBefore = 0;
        for (uint32_t expert = 0; expert < params.expertsPerRank && stripsBefore < round.first + round.count; ++expert)
        {
            Entry entry = EntryAt(page, expert);
            Span mine{entry.rowsBefore, LocalTokens(params, peer * params.expertsPerRank + expert)};
            Span strips = Overlap(Span{stripsBefore, CeilDiv<TILE_M>(entry.rows)}, round);
            for (uint32_t number = strips.first; number < strips.first + strips.count; ++number)
            {
                Span strip = StripRows(params, entry.rows, number - stripsBefore);
                Span sent = Overlap(strip, mine);
                Span rowsA{rowA + sent.first - mine.first, sent.count};
                Rows to = InStage(params, roundIdx, (number - round.first) * TILE_M + sent.first - strip.first);
                Work(worker, params, Part{rowsA, peer, to});
            }
            stripsBefore += CeilDiv<TILE_M>(entry.rows);
            rowA += mine.count;
        }
    }

    // An expert's strips in a round.
    struct Group
    {
        uint32_t roundIdx;
        uint32_t strips;
        uint32_t expert;
        Span rowsD;
        // The number of the first, among this rank's strips and among the expert's.
        uint32_t number;
        uint32_t inExpert;
    };

    // Hands `worker` the round's tiles of each expert. D is sorted by expert, then by the token's home rank.
    template <class Worker>
    CATLASS_DEVICE void TakeTiles(Worker &worker, Params const &params, uint32_t roundIdx, uint32_t cubeIdx)
    {
        auto page = Page(params, params.rankIdx, params.rankIdx);
        Span round = RoundStrips(params, roundIdx);
        Span rowsD{};
        uint32_t stripsBefore = 0;
        for (uint32_t expert = 0; expert < params.expertsPerRank && stripsBefore < round.first + round.count; ++expert)
        {
            rowsD = Span{rowsD.first + rowsD.count, EntryAt(page, expert).rows};
            Span strips = Overlap(Span{stripsBefore, CeilDiv<TILE_M>(rowsD.count)}, round);
            if (strips.count > 0)
            {
                Group group{roundIdx, strips.count, expert, rowsD, strips.first, strips.first - stripsBefore};
                TakeGroup(worker, params, group, cubeIdx);
            }
            stripsBefore += CeilDiv<TILE_M>(rowsD.count);
        }
    }

    CATLASS_DEVICE static Strip StripAt(Params const &params, Group const &group, uint32_t nth)
    {
        Span rows = StripRows(params, group.rowsD.count, group.inExpert + nth);
        uint32_t number = group.number + nth;
        Rows from = InStage(params, group.roundIdx, (number - RoundStrips(params, group.roundIdx).first) * TILE_M);
        return Strip{Span{group.rowsD.first + rows.first, rows.count}, from};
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
            tile.expert = group.expert;
            Work(worker, params, strip, tile);
        }
        nextCube = (nextCube + tiles.GetCoreLoops()) % cores;
    }

    CATLASS_DEVICE static void Work(BlockMmad &blockMmad, Params const &params, Strip const &strip, Tile const &tile)
    {
        auto gmA = Global<ElementA>(strip.from.ptr, strip.from.layout.GetOffset(MatrixCoord{strip.from.row, 0U}));
        auto gmProduct = Global<ElementC>(params.ptrD, params.layoutD.GetOffset(MatrixCoord{tile.row, tile.column}));
        Multiply(blockMmad, params, tile, gmA, strip.from.layout, gmProduct, params.layoutD);
    }

    // The two vector cores of the cube core that computed a tile share its rows.
    CATLASS_DEVICE void Work(BlockEpilogue &epilogue, Params const &params, Strip const &, Tile block)
    {
        uint32_t cut = CubeIdx() < params.commCores && !SendersHelp(params) ? 0 : block.rows / 2;
        Span share = AscendC::GetSubBlockIdx() == 0 ? Span{0, cut} : Span{cut, block.rows - cut};
        block.row += share.first;

        auto operands = OperandsAt(params, block);
        operands.source = operands.result;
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
        return Tile{coord.m() * TILE_M, coord.n() * TILE_N, shape.m(), shape.n(), 0};
    }

    // gmC = gmA x the tile's columns of B. Both tensors start at the tile's first row.
    CATLASS_DEVICE static void Multiply(BlockMmad &blockMmad, Params const &params, Tile const &tile,
                                        AscendC::GlobalTensor<ElementA> const &gmA, LayoutA const &layoutA,
                                        AscendC::GlobalTensor<ElementC> const &gmC, RowMajor const &layoutC)
    {
        GemmCoord shape{tile.rows, tile.columns, params.problemShape.k()};
        int64_t offsetB = params.layoutB.GetOffset(MatrixCoord{0U, tile.column});
        offsetB += int64_t{tile.expert} * params.problemShape.k() * params.problemShape.n();
        blockMmad(gmA, layoutA, Global<ElementB>(params.ptrB, offsetB), params.layoutB, gmC, layoutC, shape);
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
    // Until the ranks have agreed, only the first round is certain.
    uint32_t roundCount{1};
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_MOE_DISPATCH_HPP
