/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

#ifndef ASCEND950_GATHER_PROJECTION_HOST_H
#define ASCEND950_GATHER_PROJECTION_HOST_H

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include "operator_registry.h"

class Ascend950GatherProjectionOperator : public CatccosOperator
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
        tiling.transB = 1;
        tiling.rankSize = rankSize;
        const Candidate candidates[] = {
            WithTile(tiling, 128, 256, 512, 760),
            WithTile(tiling, 256, 128, 512, 1522),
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
                epilogueBytes = 58944;
                break;
            case 256:
                n0 = 128;
                epilogueBytes = 59008;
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
        const uint64_t ubBytes = tileM * n0 * 1 + epilogueBytes;
        if (ubBytes > 253952)
        {
            return "commTileM rows and any epilogue must fit in UB";
        }
        const uint64_t symmetricBytes = ranks * m0 * ((k + 511) / 512 * 512 + 4) * 2 * interval;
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
        uint8_t *ptrTokenScale = Load(files.OfTokenScale(), bytes.OfTokenScale());
        uint8_t *ptrChannelScale = Load(files.OfChannelScale(), bytes.OfChannelScale());
        params.SetKernelParams(ptrA, ptrB, ptrD, ptrTokenScale, ptrChannelScale);
    }

    void WriteResultFile(const KernelParams &params, const CocTilingParams &cocTiling, uint32_t rankId,
                         std::string dataFile) override
    {
        const Bytes bytes(cocTiling);
        const Files files{dataFile, std::to_string(rankId)};
        Save(files.OfD(), params.ptrC, bytes.OfD());
    }

    // Two rounds of the int32 product.
    size_t GetWorkspaceSize(const CocTilingParams &cocTiling) override { return Bytes(cocTiling).OfWorkspace(); }

    CocCommType GetActualKernelType(const CocTilingParams &) override
    {
        // The harness finds the launch function by this.
        return CocCommType::ASCEND950_GATHER_PROJECTION;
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
        const uint64_t cores = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();
        // What a rank sends to each peer.
        const uint64_t rows = m;
        // Few rows share their strips with other ranks'.
        const uint64_t together = rows < m0 ? ranks * rows : rows;
        const uint64_t strips = (together + m0 - 1) / m0 * (rows < m0 ? 1 : ranks);
        // Each round reads all of B, and a large one comes from HBM.
        const uint64_t least = n * k > 100663296 ? (4 + ranks - 1) / ranks : 1;
        // A round should outlast its barrier by far, on the links or on the cube cores.
        const uint64_t wanted = 4194304 / (m0 * k * ((ranks * n + 12288 - 1) / 12288));
        // But nothing hides the first round's copies, or the last one's product.
        const uint64_t interval = std::max<uint64_t>(least, std::min<uint64_t>(wanted, rows / m0 / 8));
        // Two cores keep a link busy.
        const uint64_t dataSplit = std::min<uint64_t>(cores, 2 * std::max<uint64_t>(ranks, 4));
        const uint64_t waves = (strips * ((n + n0 - 1) / n0) + cores - 1) / cores;
        const uint64_t ofA = std::min<uint64_t>(together, m0);
        const uint64_t ofB = std::min<uint64_t>(n, n0);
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
        }

        size_t OfA() const { return m * k * 1; }
        size_t OfB() const { return k * n * 1; }
        size_t OfD() const { return ranks * m * n * 2; }
        size_t OfTokenScale() const { return m * 4; }
        size_t OfChannelScale() const { return n * 4; }
        size_t OfWorkspace() const { return std::min<uint64_t>(ranks * m, 8192) * n * 4; }

        size_t m;
        size_t n;
        size_t k;
        size_t ranks;
    };

    // Each tensor's file; empty if there is no folder.
    struct Files
    {
        std::string OfA() const { return Path("rank_" + rank + "_a.bin"); }
        std::string OfB() const { return Path("rank_" + rank + "_b.bin"); }
        std::string OfD() const { return Path("output_" + rank + ".bin"); }
        std::string OfTokenScale() const { return Path("rank_" + rank + "_token_scale.bin"); }
        std::string OfChannelScale() const { return Path("rank_" + rank + "_channel_scale.bin"); }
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

REGISTER_OPERATOR("Ascend950GatherProjection", Ascend950GatherProjectionOperator);

#endif  // ASCEND950_GATHER_PROJECTION_HOST_H
