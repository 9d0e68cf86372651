/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef ALLGATHER_MATMUL_HOST_H
#define ALLGATHER_MATMUL_HOST_H

#include "operator_registry.h"

class AllGatherMatmulOperator : public CatccosOperator
{
   public:
    bool CheckCocTilingParams(uint32_t rankSize, const CocTilingParams &tiling) override
    {
        const bool gatherFits = uint64_t{rankSize} * tiling.m * tiling.k * INPUT_DTYPE <= SHMEM_BUFF_BYTES;
        const bool tileFits = tiling.commTileM >= UB_STAGES && tiling.commTileM * tiling.n0 * INPUT_DTYPE <= 192 * 1024;
        return gatherFits && tileFits;
    }

    void AllocateDeviceSpace(KernelParams &params, const CocTilingParams &tiling, uint32_t rankId,
                             std::string folder) override
    {
        const std::string stem = folder + "/rank_" + std::to_string(rankId);
        params.SetKernelParams(Upload(folder.empty() ? "" : stem + "_a.bin", size_t{tiling.m} * tiling.k * INPUT_DTYPE),
                               Upload(folder.empty() ? "" : stem + "_b.bin", size_t{tiling.k} * tiling.n * INPUT_DTYPE),
                               Upload("", OutputBytes(tiling)));
    }

    void WriteResultFile(const KernelParams &params, const CocTilingParams &tiling, uint32_t rankId,
                         std::string folder) override
    {
        if (rankId == 0)
        {
            std::vector<uint8_t> host(OutputBytes(tiling));
            ACL_CHECK(aclrtMemcpy(host.data(), host.size(), params.ptrC, host.size(), ACL_MEMCPY_DEVICE_TO_HOST));
            WriteFile(folder + "/output.bin", host.data(), host.size());
        }
    }

    size_t GetWorkspaceSize(const CocTilingParams &) override { return 0; }

    CocCommType GetActualKernelType(const CocTilingParams &) override { return CocCommType::ALLGATHER_MATMUL; }

   private:
    static size_t OutputBytes(const CocTilingParams &tiling)
    {
        return size_t{tiling.rankSize} * tiling.m * tiling.n * INPUT_DTYPE;
    }

    // A device buffer that holds the file, or zeros if there is no path.
    static uint8_t *Upload(const std::string &path, size_t bytes)
    {
        std::vector<uint8_t> host(bytes);
        if (!path.empty() && !ReadFile(path, host.data(), bytes))
        {
            std::exit(1);
        }
        void *device = nullptr;
        ACL_CHECK(aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        ACL_CHECK(aclrtMemcpy(device, bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return static_cast<uint8_t *>(device);
    }
};

REGISTER_OPERATOR("AllGatherMatmul", AllGatherMatmulOperator);

#endif  // ALLGATHER_MATMUL_HOST_H
