/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_COMM_TILE_TILE_REMOTE_COPY_HPP
#define CATCCOS_COMM_TILE_TILE_REMOTE_COPY_HPP

#include "catccos/catccos.hpp"
#include "catccos/detail/remote_copy_type.hpp"
#include "shmem.h"

namespace Catccos::Comm::Tile
{

// Moves one row-major tile between this rank and a peer's symmetric memory, by way of UB.
template <class ArchTag, bool DYNAMIC, class SrcType, class DstType, class StaticShape, detail::CopyDirect DIRECTION,
          detail::CopyTransport TRANSPORT>
struct TileRemoteCopy
{
    using Element = typename SrcType::Element;
    using Tensor = AscendC::GlobalTensor<Element>;
    using RowMajor = Catlass::layout::RowMajor;
    static constexpr detail::CopyDirect RemoteCopyDirect = DIRECTION;

    static_assert(std::is_same_v<SrcType, DstType> && std::is_same_v<typename SrcType::Layout, RowMajor>,
                  "Both sides must be row-major, and have one element type.");

    struct Params
    {
        Params() = default;
        CATLASS_HOST_DEVICE Params(Catlass::MatrixCoord shape) : tileShape(shape) {}
        CATLASS_DEVICE Catlass::MatrixCoord TileShape() const { return tileShape; }

        Catlass::MatrixCoord tileShape;
    };

    CATLASS_DEVICE void operator()(const Tensor &to, const RowMajor &toLayout, const Tensor &from,
                                   const RowMajor &fromLayout, const Catlass::MatrixCoord &shape,
                                   const AscendC::LocalTensor<Element> &ub, uint32_t event, uint32_t peer)
    {
        constexpr bool GET = DIRECTION == detail::CopyDirect::Get;
        const uint32_t rowBytes = shape.column() * sizeof(Element);
        const uint32_t fromGap = fromLayout.stride(0) * sizeof(Element) - rowBytes;
        const uint32_t toGap = toLayout.stride(0) * sizeof(Element) - rowBytes;

        AscendC::DataCopyPad(ub, GET ? OnPeer(from, peer) : from,
                             AscendC::DataCopyExtParams(shape.row(), rowBytes, fromGap, 0, 0),
                             AscendC::DataCopyPadExtParams<Element>());
        // As in the real one, a Put numbers its event by the peer, and so fails with more than eight ranks.
        AscendC::SetFlag<AscendC::HardEvent::MTE2_MTE3>(GET ? event : peer);
        AscendC::WaitFlag<AscendC::HardEvent::MTE2_MTE3>(GET ? event : peer);
        AscendC::DataCopyPad(GET ? to : OnPeer(to, peer), ub,
                             AscendC::DataCopyExtParams(shape.row(), rowBytes, 0, toGap, 0));
    }

   private:
    CATLASS_DEVICE static Tensor OnPeer(const Tensor &local, uint32_t peer)
    {
        Tensor remote;
        remote.SetGlobalBuffer(static_cast<__gm__ Element *>(aclshmem_ptr((__gm__ void *)local.GetPhyAddr(), peer)));
        return remote;
    }
};

}  // namespace Catccos::Comm::Tile

#endif  // CATCCOS_COMM_TILE_TILE_REMOTE_COPY_HPP
