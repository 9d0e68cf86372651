/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_OPERATOR_H
#define CATCCOS_OPERATOR_H

#include <memory>
#include <string>

#include "info.h"
#include "shmem_init.h"

// The host side of an operator. With no data folder, the harness is timing and the inputs may hold anything.
class CatccosOperator
{
   public:
    virtual ~CatccosOperator() = default;

    virtual CocCommType GetActualKernelType(const CocTilingParams &tiling) = 0;
    virtual bool CheckCocTilingParams(uint32_t ranks, const CocTilingParams &tiling) = 0;
    virtual size_t GetWorkspaceSize(const CocTilingParams &tiling) = 0;
    virtual void AllocateDeviceSpace(KernelParams &tensors, const CocTilingParams &tiling, uint32_t rank,
                                     std::string folder = "") = 0;
    virtual void WriteResultFile(const KernelParams &tensors, const CocTilingParams &tiling, uint32_t rank,
                                 std::string folder = "") = 0;
};

#endif  // CATCCOS_OPERATOR_H
