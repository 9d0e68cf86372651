/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef TILING_H
#define TILING_H

#include <vector>

#include "operator_registry.h"

// The search space, which is that of a real checkout.
const std::vector<uint32_t> vM0{128, 256};
const std::vector<uint32_t> vCommTileM{2, 4, 8, 16, 32, 64, 128};
const std::vector<uint32_t> vCommInterval{1, 2, 4, 6, 8, 10, 12, 14};
const std::vector<std::pair<uint32_t, uint32_t>> vCommSplitNpuDataPair{{1, 16}, {2, 8},  {4, 4},
                                                                       {1, 20}, {2, 10}, {4, 5}};

// Appends every variant of `tiling` that the operator accepts.
inline void GetTilings(std::vector<CocTilingParams> &accepted, CocTilingParams tiling, const std::string &name,
                       int ranks)
{
    const auto op = OperatorRegistry::Instance().CreateOperator(name);
    for (uint32_t interval : vCommInterval)
    {
        tiling.commInterval = interval;
        for (uint32_t rows : vCommTileM)
        {
            tiling.commTileM = tiling.commBlockM = rows;
            for (uint32_t m0 : vM0)
            {
                tiling.m0 = m0;
                tiling.n0 = M0 * N0 / m0;
                for (auto [peers, cores] : vCommSplitNpuDataPair)
                {
                    tiling.commNpuSplit = peers;
                    tiling.commDataSplit = cores;
                    if (op->CheckCocTilingParams(ranks, tiling))
                    {
                        accepted.push_back(tiling);
                    }
                }
            }
        }
    }
}

#endif  // TILING_H
