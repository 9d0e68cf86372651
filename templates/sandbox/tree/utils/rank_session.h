/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef RANK_SESSION_H
#define RANK_SESSION_H

// Only the sandbox has this file: its two programs start a rank in the same way.

#include "operator_registry.h"

// What the harness passes in accuracy mode.
inline CocTilingParams DefaultTiling(uint32_t ranks)
{
    CocTilingParams tiling;
    tiling.m0 = M0;
    tiling.n0 = N0;
    tiling.k0 = K0;
    tiling.commTileM = tiling.commBlockM = 64;
    tiling.commInterval = 10;
    tiling.commNpuSplit = 1;
    tiling.commDataSplit = 16;
    tiling.rankSize = tiling.epSize = ranks;
    tiling.expertNum = 8;
    return tiling;
}

// One rank's device, stream and symmetric buffer.
struct RankSession
{
    RankSession(uint32_t rank, aclshmemx_init_attr_t &attributes, std::string devices)
    {
        for (uint32_t skipped = 0; skipped < rank; ++skipped)
        {
            devices.erase(0, devices.find(',') + 1);
        }
        device = std::stoi(devices);
        ACL_CHECK(aclInit(nullptr));
        ACL_CHECK(aclrtSetDevice(device));
        ACL_CHECK(aclrtCreateStream(&stream));

        if (aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes) != ACLSHMEM_SUCCESS)
        {
            ERROR_LOG("Rank %u cannot meet the others on %s.", rank, attributes.ip_port);
            std::exit(1);
        }
        cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
        fftsAddr = shmemx_get_ffts_config();
        symmetric = static_cast<uint8_t *>(aclshmem_calloc(1, SHMEM_BUFF_BYTES));
    }

    RankSession(const RankSession &) = delete;

    ~RankSession()
    {
        shmem_free(symmetric);
        aclshmem_finalize();
        ACL_CHECK(aclrtDestroyStream(stream));
        ACL_CHECK(aclrtResetDevice(device));
        ACL_CHECK(aclFinalize());
    }

    int32_t device{};
    aclrtStream stream{};
    uint32_t cores{};
    uint64_t fftsAddr{};
    uint8_t *symmetric{};
};

#endif  // RANK_SESSION_H
