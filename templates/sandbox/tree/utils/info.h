/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef INFO_H
#define INFO_H

#include <climits>
#include <cstdint>
#include <map>
#include <vector>

#include "utils.h"

// These names are global in a real checkout too, so an operator must not reuse them.
constexpr uint32_t M0 = 128, N0 = 256, K0 = 256;
constexpr uint32_t BLOCK_NUM = 20;
constexpr uint32_t WORKSPACE_STAGES = 2, UB_STAGES = 2;
constexpr int32_t INPUT_DTYPE = 2;
constexpr uint64_t SHMEM_MALLOC_MAX_SIZE = 1024 << 20;
constexpr int32_t SHMEM_BUFF_BYTES = 1004 << 20;

using half = __fp16;

enum CocCommType
{
    ALLGATHER_MATMUL = 0,
    TYPE_NUM,
    UNKNOWN
};

// The scripts pass these numbers.
enum CocDataType
{
    FP16 = 1,
    INT8 = 2,
    BF16 = 27
};

struct CocTilingParams
{
    uint32_t m{}, k{}, n{};
    uint32_t transA{}, transB{};
    uint32_t m0{}, k0{}, n0{};
    uint32_t commTileM{};      // Rows of all UB stages together.
    uint32_t commInterval{};   // Blocks that a core computes between two exchanges.
    uint32_t commNpuSplit{};   // Peers that are served at once.
    uint32_t commDataSplit{};  // Cores that serve one peer.
    uint32_t commBlockM{};     // Rows that a core moves in one task.
    uint32_t rankSize{};
    uint32_t epSize{}, expertNum{}, topK{1};
};

// An operator's device buffers: A, B, C and any number of others.
struct KernelParams
{
    uint8_t *ptrA{}, *ptrB{}, *ptrC{};
    uint8_t **customPtrs{};
    uint32_t customCount{};

    KernelParams() = default;
    KernelParams(const KernelParams &) = delete;

    template <class... Others>
    void SetKernelParams(uint8_t *a, uint8_t *b, uint8_t *c, Others... others)
    {
        all = {a, b, c, others...};
        ptrA = a;
        ptrB = b;
        ptrC = c;
        customCount = sizeof...(others);
        customPtrs = customCount ? &all[3] : nullptr;
    }

   private:
    std::vector<uint8_t *> all;
};

inline void FreeDeviceSpace(KernelParams &params)
{
    std::vector<uint8_t *> buffers(params.customPtrs, params.customPtrs + params.customCount);
    buffers.insert(buffers.end(), {params.ptrA, params.ptrB, params.ptrC});
    for (uint8_t *buffer : buffers)
    {
        if (buffer)
        {
            ACL_CHECK(aclrtFree(buffer));
        }
    }
    params.SetKernelParams(nullptr, nullptr, nullptr);
}

// From the abbreviation that run.sh takes.
const std::map<std::string, CocCommType> CommTypeMap = {
    {"agmm", CocCommType::ALLGATHER_MATMUL},
    // New operators go above this line.
};

inline CocCommType GetCommType(const std::string &abbreviation)
{
    return CommTypeMap.count(abbreviation) ? CommTypeMap.at(abbreviation) : UNKNOWN;
}

// To the name that REGISTER_OPERATOR was given.
const std::map<CocCommType, std::string> CommTypeOpNameMap = {
    {ALLGATHER_MATMUL, "AllGatherMatmul"},
};

#endif  // INFO_H
