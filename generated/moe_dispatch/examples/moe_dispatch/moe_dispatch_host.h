/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef MOE_DISPATCH_HOST_H
#define MOE_DISPATCH_HOST_H

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "operator_registry.h"

class MoeDispatchOperator : public CatccosOperator
{
   public:
    // The example's tiling for a problem. The harness brings its own.
    static CocTilingParams TilingFor(uint32_t rankSize, uint32_t m, uint32_t n, uint32_t k, uint32_t expertNum = 0)
    {
        CocTilingParams tiling;
        tiling.m = m;
        tiling.n = n;
        tiling.k = k;
        tiling.transA = 0;
        tiling.transB = 0;
        tiling.rankSize = rankSize;
        tiling.epSize = rankSize;
        tiling.expertNum = expertNum > 0 ? expertNum : rankSize * 4;
        const Candidate candidates[] = {
            WithTile(tiling, 128, 256, 256, 272),
            WithTile(tiling, 256, 128, 256, 544),
        };
        tiling = std::min_element(std::begin(candidates), std::end(candidates))->tiling;
        return tiling;
    }

    // Why the kernel cannot run with a tiling, or nullptr if it can.
    static const char *Refusal(uint32_t rankSize, const CocTilingParams &cocTiling)
    {
        const uint64_t ranks = rankSize;
        const uint64_t m = cocTiling.m;
        const uint64_t n = cocTiling.n;
        const uint64_t k = cocTiling.k;
        const uint64_t experts = cocTiling.expertNum;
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
                epilogueBytes = 57344;
                break;
            case 256:
                n0 = 128;
                epilogueBytes = 57344;
                break;
            default:
                return "m0 must be 128 or 256";
        }
        if (ranks < 1 || ranks > 16)
        {
            return "there must be 1 to 16 ranks";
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
        if (experts < ranks)
        {
            return "every rank must own an expert";
        }
        if (experts % ranks != 0)
        {
            return "the number of ranks must divide the number of experts";
        }
        const uint64_t ubBytes = tileM * n0 * 2 + epilogueBytes;
        if (ubBytes > 196608)
        {
            return "commTileM rows and any epilogue must fit in UB";
        }
        const uint64_t symmetricBytes = ranks * m0 * ((k + 255) / 256 * 512) * 2 * interval + 8 * experts + 8704;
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
        uint8_t *ptrA = Load(files.OfA(), bytes.OfA());
        uint8_t *ptrB = Load(files.OfB(), bytes.OfB());
        uint8_t *ptrD = Filled(bytes.OfD(), 0);
        uint8_t *ptrLocalTokens = Upload(ReadCounts(files.OfLocalTokens(), bytes.OfLocalTokens(), cocTiling));
        uint8_t *ptrGlobalTokens = Upload(ReadCounts(files.OfGlobalTokens(), bytes.OfGlobalTokens(), cocTiling));
        params.SetKernelParams(ptrA, ptrB, ptrD, ptrLocalTokens, ptrGlobalTokens);
    }

    void WriteResultFile(const KernelParams &params, const CocTilingParams &cocTiling, uint32_t rankId,
                         std::string dataFile) override
    {
        const Bytes bytes(cocTiling);
        const Files files{dataFile, std::to_string(rankId)};
        Save(files.OfD(), params.ptrC, bytes.OfD());
    }

    size_t GetWorkspaceSize(const CocTilingParams &) override { return 0; }

    CocCommType GetActualKernelType(const CocTilingParams &) override
    {
        // The harness finds the launch function by this.
        return CocCommType::MOE_DISPATCH;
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
    struct Candidate
    {
        bool operator<(const Candidate &other) const { return cost < other.cost; }

        CocTilingParams tiling;
        uint64_t cost;
    };

    // The default tiling with one of the tiles. ubRows is the largest commTileM that fits in UB.
    static Candidate WithTile(CocTilingParams tiling, uint64_t m0, uint64_t n0, uint64_t k0, uint64_t ubRows)
    {
        tiling.m0 = m0;
        tiling.n0 = n0;
        tiling.k0 = k0;
        // No tiling asks for less than this one, so if it is refused, the problem is too.
        tiling.commInterval = 1;
        tiling.commTileM = 2;
        tiling.commBlockM = 1;
        tiling.commDataSplit = 1;
        tiling.commNpuSplit = 1;
        if (Refusal(tiling.rankSize, tiling) != nullptr)
        {
            return {tiling, UINT64_MAX};
        }

        const uint64_t m = tiling.m;
        const uint64_t n = tiling.n;
        const uint64_t k = tiling.k;
        const uint64_t ranks = tiling.rankSize;
        const uint64_t experts = tiling.expertNum;
        const uint64_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
        // What a rank sends to each peer.
        const uint64_t rows = (m + ranks - 1) / ranks;
        // An expert's tokens, if they are spread evenly.
        const uint64_t together = (ranks * m + experts - 1) / experts;
        const uint64_t strips = experts / ranks * ((together + m0 - 1) / m0);
        // A round should outlast its barrier by far, on the links or on the cube cores.
        const uint64_t wanted = 2097152 / (m0 * k * ((ranks * n + 12288 - 1) / 12288));
        // But nothing hides the first round's copies, or the last one's product.
        const uint64_t interval = std::max<uint64_t>(1, std::min<uint64_t>(wanted, rows / m0 / 8));
        // Two cores keep a link busy.
        const uint64_t dataSplit = std::min<uint64_t>(cores, 2 * std::max<uint64_t>(ranks, 4));
        const uint64_t waves = (strips * ((n + n0 - 1) / n0) + cores - 1) / cores;
        const uint64_t ofA = std::min<uint64_t>(together, m0);
        const uint64_t ofB = std::max<uint64_t>(std::min<uint64_t>(n, n0), 160);
        // What the busiest cube core loads.
        const uint64_t cost = waves * (ofA + ofB);

        tiling.commInterval = interval;
        tiling.commTileM = std::min<uint64_t>(256, ubRows);
        tiling.commBlockM = 64;
        tiling.commDataSplit = dataSplit;
        // The stages have to fit in the symmetric buffer.
        while (tiling.commInterval > 1 && Refusal(tiling.rankSize, tiling) != nullptr)
        {
            tiling.commInterval /= 2;
        }
        return {tiling, cost};
    }

    // The size of each tensor on one rank.
    struct Bytes
    {
        explicit Bytes(const CocTilingParams &tiling)
        {
            m = tiling.m;
            n = tiling.n;
            k = tiling.k;
            ranks = tiling.rankSize;
            experts = tiling.expertNum;
        }

        size_t OfA() const { return m * k * 2; }
        size_t OfB() const { return experts / ranks * k * n * 2; }
        size_t OfD() const { return ranks * m * n * 2; }
        size_t OfLocalTokens() const { return experts * 4; }
        size_t OfGlobalTokens() const { return ranks * experts / ranks * 4; }

        size_t m;
        size_t n;
        size_t k;
        size_t ranks;
        size_t experts;
    };

    // Each tensor's file; empty if there is no folder.
    struct Files
    {
        std::string OfA() const { return Path("a_gm_" + rank + ".bin"); }
        std::string OfB() const { return Path("b_gm_" + rank + ".bin"); }
        std::string OfD() const { return Path("output_" + rank + ".bin"); }
        std::string OfLocalTokens() const { return Path("local_tokens_per_expert_" + rank + ".bin"); }
        std::string OfGlobalTokens() const { return Path("global_tokens_per_local_expert_" + rank + ".bin"); }
        std::string Path(const std::string &name) const { return folder.empty() ? "" : folder + "/" + name; }

        std::string folder;
        std::string rank;
    };

    // This byte, repeated, is an ordinary number in every element type.
    static constexpr char CONSTANT_BYTE = 0x3c;

    // Constants need no copy on the host, however large the tensor is.
    static uint8_t *Load(const std::string &path, size_t size)
    {
        return path.empty() ? Filled(size, CONSTANT_BYTE) : Upload(Read(path, size));
    }

    static std::vector<char> Read(const std::string &path, size_t size)
    {
        std::vector<char> data(size, CONSTANT_BYTE);
        if (!path.empty())
        {
            std::ifstream file(path, std::ios::binary);
            file.read(data.data(), size);
            Require(file && file.peek() == EOF, path + " is missing, or is not " + std::to_string(size) + " bytes");
        }
        return data;
    }

    // Without a file, the tokens are spread evenly over the experts.
    static std::vector<char> ReadCounts(const std::string &path, size_t size, const CocTilingParams &cocTiling)
    {
        if (!path.empty())
        {
            return Read(path, size);
        }
        const std::vector<int32_t> counts(size / sizeof(int32_t), cocTiling.m / cocTiling.expertNum);
        const char *first = reinterpret_cast<const char *>(counts.data());
        return std::vector<char>(first, first + size);
    }

    static uint8_t *Allocate(size_t size)
    {
        void *device = nullptr;
        aclError error = aclrtMalloc(&device, size, ACL_MEM_MALLOC_HUGE_FIRST);
        Require(error == ACL_ERROR_NONE, "cannot allocate " + std::to_string(size) + " bytes on the device");
        return static_cast<uint8_t *>(device);
    }

    static uint8_t *Filled(size_t size, char byte)
    {
        uint8_t *device = Allocate(size);
        Require(aclrtMemset(device, size, byte, size) == ACL_ERROR_NONE, "cannot fill a tensor on the device");
        return device;
    }

    static uint8_t *Upload(const std::vector<char> &data)
    {
        uint8_t *device = Allocate(data.size());
        aclError error = aclrtMemcpy(device, data.size(), data.data(), data.size(), ACL_MEMCPY_HOST_TO_DEVICE);
        Require(error == ACL_ERROR_NONE, "cannot copy a tensor to the device");
        return device;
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

REGISTER_OPERATOR("MoeDispatch", MoeDispatchOperator);

#endif  // MOE_DISPATCH_HOST_H
