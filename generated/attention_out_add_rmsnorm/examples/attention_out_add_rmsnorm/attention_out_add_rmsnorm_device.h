/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef ATTENTION_OUT_ADD_RMSNORM_DEVICE_H
#define ATTENTION_OUT_ADD_RMSNORM_DEVICE_H

#include <cstdio>
#include <cstdlib>

// First, because the headers below use its types.
#include "info.h"

// CATLASS, before the CATCCOS headers that build on it.
#include "catlass/arch/arch.hpp"
#include "catlass/catlass.hpp"
#include "catlass/epilogue/tile/tile_swizzle.hpp"
#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/block/block_swizzle.hpp"
#include "catlass/gemm/dispatch_policy.hpp"
#include "catlass/gemm/gemm_type.hpp"
#include "catlass/layout/layout.hpp"

// CATCCOS
#include "catccos/catccos.hpp"
#include "catccos/comm/block/comm_block.hpp"
#include "catccos/comm/comm_dispatch_policy.hpp"
#include "catccos/comm/tile/tile_remote_copy.hpp"
#include "catccos/detail/remote_copy_type.hpp"
#include "catccos/dgemm/device/device_dgemm.hpp"

// The kernel
#include "catccos/dgemm/kernel/attention_out_add_rmsnorm.hpp"

template <class ElementA, class LayoutA, class ElementB, class LayoutB, class ElementD, class LayoutD, uint32_t M0_,
          uint32_t N0_, uint32_t K0_, uint32_t L0K_>
struct AttentionOutAddRmsnormConfig
{
    static_assert(std::is_same_v<LayoutD, Catlass::layout::RowMajor>, "The kernel writes D row by row.");

    using ArchTag = Catlass::Arch::AtlasA2;
    using ElementC = ElementD;

    static constexpr bool ENABLE_UNIT_FLAG = true;
    using MmadPolicy = Catlass::Gemm::MmadAtlasA2Pingpong<ENABLE_UNIT_FLAG>;
    using L1TileShape = Catlass::GemmShape<M0_, N0_, K0_>;
    using L0TileShape = Catlass::GemmShape<M0_, N0_, L0K_>;
    using AType = Catlass::Gemm::GemmType<ElementA, LayoutA>;
    using BType = Catlass::Gemm::GemmType<ElementB, LayoutB>;
    using CType = Catlass::Gemm::GemmType<ElementC, LayoutD>;
    using BlockMmad = Catlass::Gemm::Block::BlockMmad<MmadPolicy, L1TileShape, L0TileShape, AType, BType, CType>;
    using Scheduler = Catlass::Gemm::Block::GemmIdentityBlockSwizzle<7, 1>;

    // Copies through UB, from a peer's symmetric buffer.
    using Moved = Catlass::Gemm::GemmType<ElementD, Catlass::layout::RowMajor>;
    using CommPolicy = Catccos::Comm::AtlasCommRemoteCopy<ArchTag, UB_STAGES, true>;
    using TileOrder = Catlass::Epilogue::Tile::EpilogueIdentityTileSwizzle;
    static constexpr auto TRANSPORT = Catccos::detail::CopyTransport::Mte;
    static constexpr auto DIRECTION = Catccos::detail::CopyDirect::Get;
    using TileComm = Catccos::Comm::Tile::TileRemoteCopy<ArchTag, true, Moved, Moved, void, DIRECTION, TRANSPORT>;
    using BlockComm = Catccos::Comm::Block::CommBlock<CommPolicy, Moved, Moved, void, TileComm, TileOrder>;

    using Kernel = Catccos::DGemm::Kernel::AttentionOutAddRmsnorm<  // on the blocks above
        BlockMmad, Scheduler, BlockComm, ElementD, WORKSPACE_STAGES>;
    using Device = Catccos::DGemm::Device::DeviceDGemm<Kernel>;
    using Scalars = typename Kernel::Scalars;

    // The harness cannot pass any, so its launches get these.
    static Scalars DefaultScalars()
    {
        Scalars scalars;
        scalars.eps = 1e-06f;
        return scalars;
    }

    // Starts the kernel on this rank. The tiling must have passed the host class's CheckCocTilingParams.
    static void Launch(void *stream, uint32_t blockNum, uint64_t fftsAddr, KernelParams &kernelParams,
                       uint8_t *workSpace, uint8_t *symmetricPtr, CocTilingParams const &cocTiling,
                       Scalars const &scalars = DefaultScalars())
    {
        typename Device::Arguments args;
        args.problemShape = Catlass::GemmCoord{cocTiling.m, cocTiling.n, cocTiling.k};
        args.rankIdx = static_cast<uint32_t>(shmem_my_pe());
        args.rankSize = static_cast<uint32_t>(shmem_n_pes());
        args.commInterval = cocTiling.commInterval;
        args.ptrA = kernelParams.ptrA;
        args.ptrB = kernelParams.ptrB;
        args.ptrD = kernelParams.ptrC;
        args.ptrResidual = kernelParams.customPtrs[0];
        args.ptrGamma = kernelParams.customPtrs[1];
        args.ptrH = kernelParams.customPtrs[2];
        args.scalars = scalars;
        args.ptrSymmetric = symmetricPtr;
        args.commCoreSplit = Catlass::MatrixCoord{cocTiling.commDataSplit, cocTiling.commNpuSplit};
        args.commBlockShape = Catlass::MatrixCoord{cocTiling.commBlockM, N0_};
        args.commTileShape = Catlass::MatrixCoord{cocTiling.commTileM / UB_STAGES, N0_};

        Device device;
        device.Initialize(args, workSpace);
        device.Run(static_cast<aclrtStream>(stream), blockNum, fftsAddr);
    }
};

template <class EA, class LA, class EB, class LB, class ED, class LD>
using AttentionOutAddRmsnormConfig_M0_128 = AttentionOutAddRmsnormConfig<EA, LA, EB, LB, ED, LD, 128, 256, 256, 64>;

template <class EA, class LA, class EB, class LB, class ED, class LD>
using AttentionOutAddRmsnormConfig_M0_256 = AttentionOutAddRmsnormConfig<EA, LA, EB, LB, ED, LD, 256, 128, 256, 64>;

// Picks the layouts of A and B, for the harness's launch functions.
template <template <class, class, class, class, class, class> class ConfigAlias, class Input, class Output>
void LaunchAttentionOutAddRmsnormWithConfig(void *stream, uint32_t blockNum, uint64_t fftsAddr,
                                            KernelParams &kernelParams, uint8_t *workSpace, uint8_t *symmetricPtr,
                                            CocTilingParams &cocTiling, uint32_t transA, uint32_t transB)
{
    using Catlass::layout::RowMajor;
    using Transposed = Catlass::layout::ColumnMajor;
    if (!transA && !transB)
    {
        using Config = ConfigAlias<Input, RowMajor, Input, RowMajor, Output, RowMajor>;
        return Config::Launch(stream, blockNum, fftsAddr, kernelParams, workSpace, symmetricPtr, cocTiling);
    }
    if (!transA && transB)
    {
        using Config = ConfigAlias<Input, RowMajor, Input, Transposed, Output, RowMajor>;
        return Config::Launch(stream, blockNum, fftsAddr, kernelParams, workSpace, symmetricPtr, cocTiling);
    }
    if (transA && !transB)
    {
        using Config = ConfigAlias<Input, Transposed, Input, RowMajor, Output, RowMajor>;
        return Config::Launch(stream, blockNum, fftsAddr, kernelParams, workSpace, symmetricPtr, cocTiling);
    }
    if (transA && transB)
    {
        using Config = ConfigAlias<Input, Transposed, Input, Transposed, Output, RowMajor>;
        return Config::Launch(stream, blockNum, fftsAddr, kernelParams, workSpace, symmetricPtr, cocTiling);
    }
}

#endif  // ATTENTION_OUT_ADD_RMSNORM_DEVICE_H
