/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_DETAIL_REMOTE_COPY_TYPE_HPP
#define CATCCOS_DETAIL_REMOTE_COPY_TYPE_HPP

namespace Catccos::detail
{

// Put writes to the peer, and Get reads from it.
enum class CopyDirect
{
    Put,
    Get
};

// The sandbox has no RDMA or UDMA.
enum class CopyTransport
{
    Mte
};

}  // namespace Catccos::detail

#endif  // CATCCOS_DETAIL_REMOTE_COPY_TYPE_HPP
