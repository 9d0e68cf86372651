/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef LAUNCH_MAP_H
#define LAUNCH_MAP_H

#include <map>
#include <utility>

// Stream, cores, FFTS address, tensors, workspace, symmetric buffer, tiling, transA, transB.
using KernelFuncPtr = void (*)(void *, uint32_t, uint64_t, KernelParams &, uint8_t *, uint8_t *, CocTilingParams &,
                               uint32_t, uint32_t);

class KernelDispatcher
{
   public:
    // Null for a pair that was not registered.
    static KernelFuncPtr GetKernelFunc(CocCommType type, CocDataType dtype) { return Launchers()[{type, dtype}]; }

    static bool RegisterKernelFunc(CocCommType type, CocDataType dtype, KernelFuncPtr launch)
    {
        return Launchers().insert({{type, dtype}, launch}).second;
    }

   private:
    static std::map<std::pair<CocCommType, CocDataType>, KernelFuncPtr> &Launchers()
    {
        static std::map<std::pair<CocCommType, CocDataType>, KernelFuncPtr> launchers;
        return launchers;
    }
};

#define REGISTER_KERNEL_FUNC(kernelName, commType, dataType)           \
    std::remove_pointer_t<KernelFuncPtr> Launch##kernelName##dataType; \
    static const bool registered##kernelName##dataType =               \
        KernelDispatcher::RegisterKernelFunc(commType, dataType, Launch##kernelName##dataType)

REGISTER_KERNEL_FUNC(AllGatherMatmul, ALLGATHER_MATMUL, FP16);

REGISTER_KERNEL_FUNC(AllGatherMatmul, ALLGATHER_MATMUL, BF16);

#ifdef CATCCOS_ENABLE_A5_BUILD
// The Ascend950 operators' launch functions.
#endif

#undef REGISTER_KERNEL_FUNC

#endif  // LAUNCH_MAP_H
