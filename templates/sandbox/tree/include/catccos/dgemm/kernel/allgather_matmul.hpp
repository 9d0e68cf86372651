/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_DGEMM_KERNEL_ALLGATHER_MATMUL_HPP
#define CATCCOS_DGEMM_KERNEL_ALLGATHER_MATMUL_HPP

#include "catccos/catccos.hpp"
#include "catlass/arch/cross_core_sync.hpp"
#include "catlass/arch/resource.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "shmem.h"

namespace Catccos::DGemm::Kernel
{

// C [R * M, N] = (every rank's A [M, K], stacked) x B [K, N]. The vector cores gather, then the cube cores multiply.
template <class BlockMmad, class BlockPut>
class AllGatherMatmul
{
   public:
    using Element = typename BlockMmad::ElementA;
    using LayoutA = typename BlockMmad::LayoutA;
    using RowMajor = Catlass::layout::RowMajor;

    struct Arguments
    {
        Catlass::GemmCoord shape;
        uint32_t rank;
        uint32_t ranks;
        GM_ADDR a;
        GM_ADDR b;
        GM_ADDR c;
        GM_ADDR gathered;  // Symmetric: one slot for each rank's A.
        Catlass::MatrixCoord commTile;
    };
    using Params = Arguments;

    static Params ToUnderlyingArguments(const Arguments &args, uint8_t * /* workspace */) { return args; }

    template <int32_t CORE_TYPE = g_coreType>
    CATLASS_DEVICE void operator()(const Params &params);

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIV>(const Params &params)
    {
        // A travels as it lies in memory, so a column-major A is sent as its transpose.
        constexpr bool BY_ROWS = std::is_same_v<LayoutA, RowMajor>;
        const RowMajor stored{BY_ROWS ? params.shape.m() : params.shape.k(),
                              BY_ROWS ? params.shape.k() : params.shape.m()};

        // No rank may still be reading its slots from the last launch.
        aclshmemx_barrier_all_vec();
        BlockPut put(resource, {stored.shape(), {params.commTile}});
        put.InitBlockLoop();
        const uint32_t peer = AscendC::GetBlockIdx();
        if (peer < params.ranks)
        {
            put(Tensor(params.a), stored, Slot(params, params.rank), stored, stored.shape(), peer);
        }
        put.FinalizeBlockLoop();

        // Every slot is filled before a cube core reads one.
        aclshmemx_barrier_all_vec();
        Catlass::Arch::CrossCoreSetFlag<0x2, PIPE_MTE3>(gatherDone);
    }

    template <>
    CATLASS_DEVICE void operator()<AscendC::AIC>(const Params &params)
    {
        const Catlass::MatrixCoord tile = BlockMmad::L1TileShape::ToCoordMN();
        const LayoutA layoutA{params.shape.m(), params.shape.k()};
        const typename BlockMmad::LayoutB layoutB{params.shape.k(), params.shape.n()};
        const RowMajor layoutC{params.ranks * params.shape.m(), params.shape.n()};
        Catlass::Gemm::Block::GemmIdentityBlockSwizzle<> blocks(params.shape, tile);
        BlockMmad mmad(resource);

        Catlass::Arch::CrossCoreWaitFlag(gatherDone);
        const uint32_t tasks = params.ranks * blocks.GetCoreLoops();
        for (uint32_t task = AscendC::GetBlockIdx(); task < tasks; task += AscendC::GetBlockNum())
        {
            const uint32_t source = blocks.GetBatchIdx(task);
            const Catlass::GemmCoord block = blocks.GetBlockCoord(task);
            const uint32_t row = block.m() * tile.row();
            const uint32_t column = block.n() * tile.column();
            mmad(Slot(params, source)[layoutA.GetOffset({row, 0U})], layoutA,
                 Tensor(params.b)[layoutB.GetOffset({0U, column})], layoutB,
                 Tensor(params.c)[layoutC.GetOffset({source * params.shape.m() + row, column})], layoutC,
                 blocks.GetActualBlockShape(block));
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }

   private:
    CATLASS_DEVICE static AscendC::GlobalTensor<Element> Tensor(GM_ADDR address)
    {
        AscendC::GlobalTensor<Element> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element *>(address));
        return tensor;
    }

    CATLASS_DEVICE static AscendC::GlobalTensor<Element> Slot(const Params &params, uint64_t rank)
    {
        return Tensor(params.gathered)[rank * params.shape.m() * params.shape.k()];
    }

    Catlass::Arch::CrossCoreFlag gatherDone{0};
    Catlass::Arch::Resource<typename BlockMmad::ArchTag> resource;
};

}  // namespace Catccos::DGemm::Kernel

#endif  // CATCCOS_DGEMM_KERNEL_ALLGATHER_MATMUL_HPP
