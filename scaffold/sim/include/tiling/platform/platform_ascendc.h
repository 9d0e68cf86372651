// What host code may ask about the simulated device.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace platform_ascendc
{

enum class CoreMemType
{
    L0_A,
    L0_B,
    L0_C,
    L1,
    L2,
    UB,
    HBM
};

class PlatformAscendC
{
   public:
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const { return 2 * GetCoreNumAic(); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    void GetCoreMemSize(const CoreMemType &memory, uint64_t &bytes) const;
};

class PlatformAscendCManager
{
   public:
    static PlatformAscendC *GetInstance(const char *socVersion = nullptr);
};

}  // namespace platform_ascendc
#pragma GCC visibility pop
