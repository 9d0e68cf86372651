// The host's view of the device: AscendCL and the platform queries.
#include "acl/acl.h"

#include "cores.h"
#include "shmem.h"
#include "tiling/platform/platform_ascendc.h"

using namespace coc::sim;

namespace
{

int32_t chosenDevice = 0;

}  // namespace

aclError aclInit(const char *) { return ACL_SUCCESS; }

aclError aclFinalize() { return ACL_SUCCESS; }

const char *aclGetRecentErrMsg() { return "the simulator reports its errors on stderr"; }

const char *aclrtGetSocName()
{
    return CurrentArch() == Arch::ATLAS_A2 ? "Ascend910B (simulated)" : "Ascend950 (simulated)";
}

aclError aclrtSetDevice(int32_t device)
{
    if (device < 0) return ACL_ERROR_INVALID_PARAM;
    chosenDevice = device;
    return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t *device)
{
    *device = chosenDevice;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t) { return aclrtSynchronizeDevice(); }

aclError aclrtGetDeviceCount(uint32_t *count)
{
    *count = MAX_RANKS;
    return ACL_SUCCESS;
}

int32_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length)
{
    *address = shmemx_get_ffts_config();
    *length = sizeof chosenDevice;
    return ACL_SUCCESS;
}

namespace platform_ascendc
{

uint32_t PlatformAscendC::GetCoreNumAic() const { return CubeCoreCount(); }

void PlatformAscendC::GetCoreMemSize(const CoreMemType &memory, uint64_t &bytes) const
{
    constexpr Memory MEMORIES[] = {Memory::L0A, Memory::L0B, Memory::L0C, Memory::L1,
                                   Memory::GM,  Memory::UB,  Memory::GM};
    bytes = Capacity(MEMORIES[static_cast<int>(memory)]);
    if (bytes == 0) Gap("the size of L2 or HBM");
}

PlatformAscendC *PlatformAscendCManager::GetInstance(const char *)
{
    static PlatformAscendC platform;
    return &platform;
}

}  // namespace platform_ascendc
