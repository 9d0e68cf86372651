/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef ALLGATHER_MATMUL_DEVICE_H
#define ALLGATHER_MATMUL_DEVICE_H

#include "catccos/comm/block/comm_block.hpp"
#include "catccos/comm/tile/tile_remote_copy.hpp"
#include "catccos/dgemm/device/device_dgemm.hpp"
#include "catccos/dgemm/kernel/allgather_matmul.hpp"
#include "catlass/epilogue/tile/tile_swizzle.hpp"
#include "catlass/gemm/block/block_mmad.hpp"
#include "catlass/gemm/gemm_type.hpp"
#include "info.h"

template <class Element, class LayoutA, class LayoutB, uint32_t TILE_M, uint32_t TILE_N>
struct AllGatherMatmulConfig
{
    using ArchTag = Catlass::Arch::AtlasA2;
    using Rows = Catlass::Gemm::GemmType<Element, Catlass::layout::RowMajor>;
    using BlockMmad =
        Catlass::Gemm::Block::BlockMmad<Catlass::Gemm::MmadAtlasA2Pingpong<true>,
                                        Catlass::GemmShape<TILE_M, TILE_N, 256>, Catlass::GemmShape<TILE_M, TILE_N, 64>,
                                        Catlass::Gemm::GemmType<Element, LayoutA>,
                                        Catlass::Gemm::GemmType<Element, LayoutB>, Rows>;
    using TilePut =
        Catccos::Comm::Tile::TileRemoteCopy<ArchTag, true, Rows, Rows, void, Catccos::detail::CopyDirect::Put,
                                            Catccos::detail::CopyTransport::Mte>;
    using BlockPut =
        Catccos::Comm::Block::CommBlock<Catccos::Comm::AtlasCommRemoteCopy<ArchTag, UB_STAGES, true>, Rows, Rows, void,
                                        TilePut, Catlass::Epilogue::Tile::EpilogueIdentityTileSwizzle>;
    using Kernel = Catccos::DGemm::Kernel::AllGatherMatmul<BlockMmad, BlockPut>;
    using Device = Catccos::DGemm::Device::DeviceDGemm<Kernel>;

    static void Launch(void *stream, uint32_t blockNum, uint64_t fftsAddr, KernelParams &tensors, uint8_t *symmetric,
                       const CocTilingParams &tiling)
    {
        Device device;
        device.Initialize({{tiling.m, tiling.n, tiling.k},
                           static_cast<uint32_t>(shmem_my_pe()),
                           tiling.rankSize,
                           tensors.ptrA,
                           tensors.ptrB,
                           tensors.ptrC,
                           symmetric,
                           {tiling.commTileM / UB_STAGES, tiling.n0}});
        device.Run(stream, blockNum, fftsAddr);
    }
};

template <class Element, class LayoutA, class LayoutB>
using AllGatherMatmulConfig_M0_128 = AllGatherMatmulConfig<Element, LayoutA, LayoutB, 128, 256>;

template <class Element, class LayoutA, class LayoutB>
using AllGatherMatmulConfig_M0_256 = AllGatherMatmulConfig<Element, LayoutA, LayoutB, 256, 128>;

#endif  // ALLGATHER_MATMUL_DEVICE_H
