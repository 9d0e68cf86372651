/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_COMM_BLOCK_COMM_BLOCK_HPP
#define CATCCOS_COMM_BLOCK_COMM_BLOCK_HPP

#include "catccos/catccos.hpp"
#include "catccos/comm/comm_dispatch_policy.hpp"
#include "catccos/detail/remote_copy_type.hpp"
#include "catlass/arch/resource.hpp"
#include "shmem.h"

namespace Catccos::Comm::Block
{

using Catlass::MatrixCoord;

// Moves a block to or from a peer, tile by tile. Like CATCCOS's, it takes UB from address 0, one tile for each stage,
// and the MTE3_MTE2 and MTE2_MTE3 events from id 0. Calls go between InitBlockLoop and FinalizeBlockLoop.
template <class Policy, class SrcType, class DstType, class StaticShape, class TileCopy, class TileOrder>
class CommBlock
{
   public:
    using ArchTag = typename Policy::ArchTag;
    using ElementSrc = typename SrcType::Element;
    using ElementDst = typename DstType::Element;
    using LayoutSrc = typename SrcType::Layout;
    using LayoutDst = typename DstType::Layout;
    using TileRemoteCopy = TileCopy;
    using TileParams = typename TileCopy::Params;
    static constexpr uint32_t UB_STAGES = Policy::UB_STAGES;
    static constexpr detail::CopyDirect RemoteCopyDirect = TileCopy::RemoteCopyDirect;

    struct Params
    {
        Params() = default;
        CATLASS_HOST_DEVICE Params(MatrixCoord block, const TileParams &tile) : blockShape(block), tileParams(tile) {}
        CATLASS_DEVICE MatrixCoord BlockShape() const { return blockShape; }
        CATLASS_DEVICE MatrixCoord TileShape() const { return tileParams.TileShape(); }

        MatrixCoord blockShape;
        TileParams tileParams;
    };

    CATLASS_DEVICE CommBlock(Catlass::Arch::Resource<ArchTag> &resource, const Params &params)
        : tile(params.TileShape())
    {
        const uint32_t tileBytes = tile.row() * tile.column() * sizeof(ElementDst);
        for (uint32_t index = 0; index < UB_STAGES; ++index)
        {
            ub[index] = resource.ubBuf.template GetBufferByByte<ElementDst>(index * tileBytes);
        }
    }

    CATLASS_DEVICE void InitBlockLoop()
    {
        for (uint32_t index = 0; index < UB_STAGES; ++index)
        {
            AscendC::SetFlag<STAGE_IS_FREE>(index);
        }
    }

    CATLASS_DEVICE void FinalizeBlockLoop()
    {
        for (uint32_t index = 0; index < UB_STAGES; ++index)
        {
            AscendC::WaitFlag<STAGE_IS_FREE>(index);
        }
        stage = 0;
    }

    CATLASS_DEVICE void operator()(const AscendC::GlobalTensor<ElementSrc> &from, const LayoutSrc &fromLayout,
                                   const AscendC::GlobalTensor<ElementDst> &to, const LayoutDst &toLayout,
                                   const MatrixCoord &shape, uint32_t peer)
    {
        const TileOrder order(shape, tile);
        for (uint32_t index = 0; index < order.GetLoops(); ++index)
        {
            const MatrixCoord at = order.GetTileCoord(index);
            AscendC::WaitFlag<STAGE_IS_FREE>(stage);
            copy(to[toLayout.GetOffset(at * tile)], toLayout, from[fromLayout.GetOffset(at * tile)], fromLayout,
                 order.GetActualTileShape(at), ub[stage], stage, peer);
            AscendC::SetFlag<STAGE_IS_FREE>(stage);
            stage = (stage + 1) % UB_STAGES;
        }
    }

   private:
    static constexpr AscendC::HardEvent STAGE_IS_FREE = AscendC::HardEvent::MTE3_MTE2;

    MatrixCoord tile;
    TileCopy copy;
    AscendC::LocalTensor<ElementDst> ub[UB_STAGES];
    uint32_t stage = 0;
};

}  // namespace Catccos::Comm::Block

#endif  // CATCCOS_COMM_BLOCK_COMM_BLOCK_HPP
