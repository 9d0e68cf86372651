/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#include "allgather_matmul/allgather_matmul_device.h"

using namespace AscendC;

using ElementA = bfloat16_t;
using ElementB = bfloat16_t;
using ElementC = bfloat16_t;

using LayoutA0 = Catlass::layout::RowMajor;
using LayoutA1 = Catlass::layout::ColumnMajor;
using LayoutB0 = LayoutA0;
using LayoutB1 = LayoutA1;
using LayoutC = Catlass::layout::RowMajor;

template <template <class, class, class> class Config>
static auto PickAllGatherMatmul(uint32_t transA, uint32_t transB)
{
    if (transA)
    {
        return transB ? Config<ElementA, LayoutA1, LayoutB1>::Launch : Config<ElementA, LayoutA1, LayoutB0>::Launch;
    }
    return transB ? Config<ElementA, LayoutA0, LayoutB1>::Launch : Config<ElementA, LayoutA0, LayoutB0>::Launch;
}

void LaunchAllGatherMatmulBF16(void *stream, uint32_t blockNum, uint64_t fftsAddr, KernelParams &kernelParams,
                               uint8_t *workSpace, uint8_t *symmetricPtr, CocTilingParams &cocTiling, uint32_t transA,
                               uint32_t transB)
{
    const auto launch = cocTiling.m0 == 128 ? PickAllGatherMatmul<AllGatherMatmulConfig_M0_128>(transA, transB)
                                            : PickAllGatherMatmul<AllGatherMatmulConfig_M0_256>(transA, transB);
    launch(stream, blockNum, fftsAddr, kernelParams, symmetricPtr, cocTiling);
}
