/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef CATCCOS_DGEMM_DEVICE_DEVICE_DGEMM_HPP
#define CATCCOS_DGEMM_DEVICE_DEVICE_DGEMM_HPP

#include <acl/acl.h>

#include "catccos/catccos.hpp"
#include "catlass/status.hpp"
#include "utils.h"

namespace Catccos::DGemm::Device
{

template <class Kernel>
CATLASS_GLOBAL void KernelAdapter(typename Kernel::Params params, uint64_t fftsAddr)
{
    AscendC::SetSyncBaseAddr(fftsAddr);
    Kernel kernel;
    kernel(params);
}

// The host's handle on a kernel. As in CATCCOS, Run waits for the launch to end, and only prints a failure.
template <class KernelType>
class DeviceDGemm
{
   public:
    using Kernel = KernelType;
    using Params = typename Kernel::Params;
    using Arguments = typename Kernel::Arguments;

    static size_t GetWorkspaceSize(const Arguments &arguments) { return Kernel::GetWorkspaceSize(arguments); }

    Catlass::Status Initialize(const Arguments &arguments, uint8_t *workspace = nullptr)
    {
        prepared = Kernel::ToUnderlyingArguments(arguments, workspace);
        return Catlass::Status::kSuccess;
    }

    Catlass::Status Run(aclrtStream stream, uint32_t cores, uint64_t fftsAddr)
    {
        KernelAdapter<Kernel><<<cores, nullptr, stream>>>(prepared, fftsAddr);
        ACL_CHECK(aclrtSynchronizeStream(stream));
        return Catlass::Status::kSuccess;
    }

   private:
    Params prepared;
};

}  // namespace Catccos::DGemm::Device

#endif  // CATCCOS_DGEMM_DEVICE_DEVICE_DGEMM_HPP
