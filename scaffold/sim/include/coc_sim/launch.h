// Kernel launches. The toolchain rewrites `kernel<<<blocks, l2, stream>>>(arguments)` into
// `Launcher([](auto &...a) { kernel(a...); }, blocks, l2, stream)(arguments)`.
//
// Both compilations of a source instantiate the same Entry for a launch, so the name of its type pairs the cube
// cores' code with the vector cores'.
#pragma once

#include <typeinfo>

#include "coc_sim/core.h"

enum KernelMetaType
{
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2
};

#pragma GCC visibility push(default)
namespace coc::sim
{

using KernelEntry = void (*)(const void *call);

bool RegisterKernel(const char *name, KernelEntry entry, Arch arch, bool forVectorCores);
void RunKernel(KernelEntry entry, const void *call, uint32_t blocks, KernelMetaType type, void *stream);
/// Starts the launch again on the right cores, if it is not on them.
void DeclareKernelType(KernelMetaType type);

}  // namespace coc::sim
#pragma GCC visibility pop

#define KERNEL_TASK_TYPE_DEFAULT(type) ::coc::sim::DeclareKernelType(type)

#ifdef __NPU_ARCH__
#ifndef COC_SIM_KERNEL_TYPE
#define COC_SIM_KERNEL_TYPE KERNEL_TYPE_MIX_AIC_1_2
#endif

namespace coc::sim
{

template <class Call>
struct Entry
{
    static void Run(const void *call) { (*static_cast<const Call *>(call))(); }

    static inline const bool registered = RegisterKernel(
        typeid(Call).name(), Run, __NPU_ARCH__ == 3510 ? Arch::ASCEND950 : Arch::ATLAS_A2, g_coreType == AscendC::AIV);
};

#ifdef COC_SIM_ADDRESS_SPACES
/// bisheng takes the host's plain pointers for a kernel's pointers into global memory.
template <class T>
std::conditional_t<std::is_pointer_v<T>, std::nullptr_t, T> &AsKernelArgument(T &argument);

/// A launch that the compiler dropped, after an error in host code, would leave its kernel unchecked.
template <class... Site>
void CountLaunch()
{
    static_assert(sizeof...(Site) == 0, "the device check has reached a launch");
}
#endif

template <class Kernel>
class Launcher
{
   public:
    Launcher(Kernel kernel, uint32_t blocks, void * /* l2 */ = nullptr, void *stream = nullptr)
        : kernel_(kernel), blocks_(blocks), stream_(stream)
    {
    }

    template <class... Arguments>
    void operator()(Arguments... arguments) const
    {
#ifdef COC_SIM_ADDRESS_SPACES
        CountLaunch<Kernel, Arguments...>();
        kernel_(AsKernelArgument(arguments)...);
#else
        auto call = [&] { kernel_(arguments...); };
        using Site = Entry<decltype(call)>;
        static_cast<void>(Site::registered);
        ::coc::sim::RunKernel(Site::Run, &call, blocks_, COC_SIM_KERNEL_TYPE, stream_);
#endif
    }

   private:
    Kernel kernel_;
    uint32_t blocks_;
    void *stream_;
};

}  // namespace coc::sim
#endif
