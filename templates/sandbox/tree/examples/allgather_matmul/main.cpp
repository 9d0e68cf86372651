/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#include "allgather_matmul_device.h"
#include "allgather_matmul_host.h"
#include "rank_session.h"

int main(int argc, char **argv)
{
    if (argc != 9)
    {
        ERROR_LOG("Usage: %s RANKS RANK ADDRESS M N K DATA_DIR DEVICES", argv[0]);
        return 2;
    }
    const uint32_t rank = std::stoul(argv[2]);
    CocTilingParams tiling = DefaultTiling(std::stoul(argv[1]));
    tiling.m = std::stoul(argv[4]);
    tiling.n = std::stoul(argv[5]);
    tiling.k = std::stoul(argv[6]);

    aclshmemx_init_attr_t attributes;
    aclshmemx_uniqueid_t id;
    set_attr(rank, tiling.rankSize, SHMEM_MALLOC_MAX_SIZE, argv[3], &attributes, &id);
    RankSession session(rank, attributes, argv[8]);
    auto op = OperatorRegistry::Instance().CreateOperator("AllGatherMatmul");
    if (!op->CheckCocTilingParams(tiling.rankSize, tiling))
    {
        ERROR_LOG("The operator refuses this shape.");
        return 1;
    }
    KernelParams tensors;
    op->AllocateDeviceSpace(tensors, tiling, rank, argv[7]);
    using RowMajor = Catlass::layout::RowMajor;
    AllGatherMatmulConfig_M0_128<half, RowMajor, RowMajor>::Launch(session.stream, session.cores, session.fftsAddr,
                                                                   tensors, session.symmetric, tiling);
    op->WriteResultFile(tensors, tiling, rank, argv[7]);
    FreeDeviceSpace(tensors);
    return 0;
}
