/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef ATTENTION_OUT_ADD_RMSNORM_HOST_H
#define ATTENTION_OUT_ADD_RMSNORM_HOST_H

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "operator_registry.h"

class AttentionOutAddRmsnormOperator : public CatccosOperator
{
   public:
    // The example's tiling for a problem. The harness brings its own.
    static CocTilingParams TilingFor(uint32_t rankSize, uint32_t m, uint32_t n, uint32_t k)
    {
        CocTilingParams tiling;
        tiling.m = m;
        tiling.n = n;
        tiling.k = k;
        tiling.transA = 0;
        tiling.transB = 0;
        tiling.rankSize = rankSize;
        tiling.m0 = 128;
        tiling.n0 = 256;
        tiling.k0 = 256;
        tiling.commInterval = 3;
        tiling.commTileM = 64;
        tiling.commBlockM = 64;
        tiling.commDataSplit = 16;
        tiling.commNpuSplit = 1;
        return tiling;
    }

    // Why the kernel cannot run with a tiling, or nullptr if it can.
    static const char *Refusal(uint32_t rankSize, const CocTilingParams &cocTiling)
    {
        const uint64_t ranks = rankSize;
        const uint64_t m = cocTiling.m;
        const uint64_t n = cocTiling.n;
        const uint64_t k = cocTiling.k;
        const uint64_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
        const uint64_t interval = cocTiling.commInterval;
        const uint64_t tileM = cocTiling.commTileM;
        const uint64_t blockM = cocTiling.commBlockM;
        const uint64_t dataSplit = cocTiling.commDataSplit;
        const uint64_t npuSplit = cocTiling.commNpuSplit;
        const uint64_t m0 = cocTiling.m0;

        // m0 picks the configuration, which fixes the rest of the tile.
        uint64_t n0 = 0;
        uint64_t epilogueBytes = 0;
        switch (m0)
        {
            case 128:
                n0 = 256;
                epilogueBytes = 79168;
                break;
            case 256:
                n0 = 128;
                epilogueBytes = 79168;
                break;
            default:
                return "m0 must be 128 or 256";
        }
        if (ranks < 1 || ranks > 8)
        {
            return "there must be 1 to 8 ranks";
        }
        if (m < 1 || n < 1 || k < 1)
        {
            return "M, N and K must be positive";
        }
        if (m > 16777216 || n > 16777216 || k > 16777216)
        {
            return "M, N and K must be at most 16777216";
        }
        if (interval < 1 || interval > 1024)
        {
            return "commInterval must be 1 to 1024";
        }
        if (tileM < 2 || tileM % 2 != 0)
        {
            return "commTileM must be even and positive";
        }
        if (blockM < 1 || blockM > 16777216)
        {
            return "commBlockM must be 1 to 16777216";
        }
        if (dataSplit < 1 || npuSplit < 1)
        {
            return "both core splits must be positive";
        }
        if (dataSplit * npuSplit > cores)
        {
            return "commDataSplit x commNpuSplit must not exceed the cores";
        }
        if (ranks % npuSplit != 0)
        {
            return "commNpuSplit must divide the number of ranks";
        }
        if (m0 % blockM != 0)
        {
            return "commBlockM must divide the tile's m";
        }
        const uint64_t ubBytes = tileM * n0 * 2 + epilogueBytes;
        if (ubBytes > 196608)
        {
            return "commTileM rows and any epilogue must fit in UB";
        }
        const uint64_t symmetricBytes = 2 * cores * interval * m0 * n0 * 2;
        if (symmetricBytes > 1052770304)
        {
            return "the stages must fit in the symmetric buffer";
        }
        return nullptr;
    }

    bool CheckCocTilingParams(uint32_t rankSize, const CocTilingParams &cocTiling) override
    {
        return Refusal(rankSize, cocTiling) == nullptr;
    }

    // `dataFile` is the folder with the inputs. The performance test gives none, and gets constants.
    void AllocateDeviceSpace(KernelParams &params, const CocTilingParams &cocTiling, uint32_t rankId,
                             std::string dataFile) override
    {
        const Bytes bytes(cocTiling);
        const Files files{dataFile, std::to_string(rankId)};
        uint8_t *ptrA = Upload(Read(files.OfA(), bytes.OfA()));
        uint8_t *ptrB = Upload(Read(files.OfB(), bytes.OfB()));
        uint8_t *ptrD = Upload(std::vector<char>(bytes.OfD(), 0));
        uint8_t *ptrResidual = Upload(Read(files.OfResidual(), bytes.OfResidual()));
        uint8_t *ptrGamma = Upload(Read(files.OfGamma(), bytes.OfGamma()));
        uint8_t *ptrH = Upload(std::vector<char>(bytes.OfH(), 0));
        params.SetKernelParams(ptrA, ptrB, ptrD, ptrResidual, ptrGamma, ptrH);
    }

    void WriteResultFile(const KernelParams &params, const CocTilingParams &cocTiling, uint32_t rankId,
                         std::string dataFile) override
    {
        const Bytes bytes(cocTiling);
        const Files files{dataFile, std::to_string(rankId)};
        Save(files.OfD(), params.ptrC, bytes.OfD());
        Save(files.OfH(), params.customPtrs[2], bytes.OfH());
    }

    // The product before the epilogue.
    size_t GetWorkspaceSize(const CocTilingParams &cocTiling) override { return Bytes(cocTiling).OfWorkspace(); }

    CocCommType GetActualKernelType(const CocTilingParams &) override
    {
        // The harness finds the launch function by this.
        return CocCommType::ATTENTION_OUT_ADD_RMSNORM;
    }

    // Ends the process on an error, where ACL_CHECK would print it and carry on.
    static void Require(bool holds, const std::string &failure)
    {
        if (!holds)
        {
            std::cerr << "[ERROR] " << failure << std::endl;
            std::exit(EXIT_FAILURE);
        }
    }

   private:
    // The size of each tensor on one rank.
    struct Bytes
    {
        explicit Bytes(const CocTilingParams &tiling)
        {
            m = tiling.m;
            n = tiling.n;
            k = tiling.k;
        }

        size_t OfA() const { return m * k * 2; }
        size_t OfB() const { return k * n * 2; }
        size_t OfD() const { return m * n * 2; }
        size_t OfResidual() const { return m * n * 2; }
        size_t OfGamma() const { return n * 2; }
        size_t OfH() const { return m * n * 2; }
        size_t OfWorkspace() const { return m * n * 2; }

        size_t m;
        size_t n;
        size_t k;
    };

    // Each tensor's file; empty if there is no folder.
    struct Files
    {
        std::string OfA() const { return Path("rank_" + rank + "_a.bin"); }
        std::string OfB() const { return Path("rank_" + rank + "_b.bin"); }
        std::string OfD() const { return Path("output_" + rank + ".bin"); }
        std::string OfResidual() const { return Path("rank_" + rank + "_residual.bin"); }
        std::string OfGamma() const { return Path("rank_" + rank + "_gamma.bin"); }
        std::string OfH() const { return Path("rank_" + rank + "_h.bin"); }
        std::string Path(const std::string &name) const { return folder.empty() ? "" : folder + "/" + name; }

        std::string folder;
        std::string rank;
    };

    static std::vector<char> Read(const std::string &path, size_t size)
    {
        // This byte, repeated, is an ordinary number in every element type.
        std::vector<char> data(size, 0x3c);
        if (!path.empty())
        {
            std::ifstream file(path, std::ios::binary);
            file.read(data.data(), size);
            Require(file && file.peek() == EOF, path + " is missing, or is not " + std::to_string(size) + " bytes");
        }
        return data;
    }

    static uint8_t *Upload(const std::vector<char> &data)
    {
        void *device = nullptr;
        aclError error = aclrtMalloc(&device, data.size(), ACL_MEM_MALLOC_HUGE_FIRST);
        Require(error == ACL_ERROR_NONE, "cannot allocate " + std::to_string(data.size()) + " bytes on the device");
        error = aclrtMemcpy(device, data.size(), data.data(), data.size(), ACL_MEMCPY_HOST_TO_DEVICE);
        Require(error == ACL_ERROR_NONE, "cannot copy a tensor to the device");
        return static_cast<uint8_t *>(device);
    }

    static void Save(const std::string &path, const uint8_t *device, size_t size)
    {
        std::vector<char> data(size);
        aclError error = aclrtMemcpy(data.data(), size, device, size, ACL_MEMCPY_DEVICE_TO_HOST);
        Require(error == ACL_ERROR_NONE, "cannot copy a result from the device");
        std::ofstream file(path, std::ios::binary);
        Require(file.write(data.data(), size).flush().good(), "cannot write " + path);
    }
};

REGISTER_OPERATOR("AttentionOutAddRmsnorm", AttentionOutAddRmsnormOperator);

#endif  // ATTENTION_OUT_ADD_RMSNORM_HOST_H
