/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

// One rank of the example. scripts/run.sh starts one such process for each device.
#include "ascend950_gather_projection_host.h"

// The device code comes second, as in the harness.
#include "ascend950_gather_projection_device.h"

namespace
{

using Host = Ascend950GatherProjectionOperator;
using Input = int8_t;
using Output = bfloat16_t;
using LayoutA = Catlass::layout::RowMajor;
using LayoutB = Catlass::layout::ColumnMajor;
using LayoutD = Catlass::layout::RowMajor;
using Config128 = Ascend950GatherProjectionConfig_M0_128<Input, LayoutA, Input, LayoutB, Output, LayoutD>;
using Config256 = Ascend950GatherProjectionConfig_M0_256<Input, LayoutA, Input, LayoutB, Output, LayoutD>;

uint32_t Number(const std::string &text)
{
    const bool isNumber = !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == text.npos;
    Host::Require(isNumber, "'" + text + "' is not a whole number of at most nine digits");
    return std::stoul(text);
}

// The rank's entry in a list such as 4,5,6,7.
uint32_t DeviceOf(uint32_t rankId, std::string list)
{
    for (uint32_t skipped = 0; skipped < rankId; ++skipped)
    {
        const size_t comma = list.find(',');
        Host::Require(comma != list.npos, "device_list has fewer devices than there are ranks");
        list.erase(0, comma + 1);
    }
    return Number(list.substr(0, list.find(',')));
}

void Call(int status, const std::string &function)
{
    Host::Require(status == 0, function + " failed with error " + std::to_string(status));
}

}  // namespace

int main(int argc, char **argv)
{
    const std::string arguments = " rank_size rank_id tcp://ip:port m n k data_dir [device_list]";
    Host::Require(argc == 8 || argc == 9, "usage: " + std::string(argv[0]) + arguments);
    const uint32_t rankSize = Number(argv[1]);
    const uint32_t rankId = Number(argv[2]);
    Host::Require(rankId < rankSize, "rank_id must be less than rank_size");
    const char *address = argv[3];
    const std::string dataDir = argv[7];
    const uint32_t deviceId = argc == 9 ? DeviceOf(rankId, argv[8]) : rankId;

    Call(aclInit(nullptr), "aclInit");
    Call(aclrtSetDevice(deviceId), "aclrtSetDevice");
    const uint32_t blockNum = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic();

    Host host;
    const CocTilingParams tiling = Host::TilingFor(rankSize, Number(argv[4]), Number(argv[5]), Number(argv[6]));
    if (!host.CheckCocTilingParams(rankSize, tiling))
    {
        std::cerr << "[ERROR] cannot run this problem: " << Host::Refusal(rankSize, tiling) << std::endl;
        return EXIT_FAILURE;
    }

    aclrtStream stream = nullptr;
    Call(aclrtCreateStream(&stream), "aclrtCreateStream");
    aclshmemx_init_attr_t attributes{};
    aclshmemx_uniqueid_t uniqueId{};
    Call(set_attr(rankId, rankSize, SHMEM_MALLOC_MAX_SIZE, address, &attributes, &uniqueId), "set_attr");
    Call(aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes), "aclshmemx_init_attr");
    auto *symmetric = static_cast<uint8_t *>(shmem_malloc(SHMEM_BUFF_BYTES));
    Host::Require(symmetric != nullptr, "cannot allocate the symmetric buffer");

    KernelParams tensors;
    host.AllocateDeviceSpace(tensors, tiling, rankId, dataDir);
    uint8_t *workspace = nullptr;
    const size_t workspaceSize = host.GetWorkspaceSize(tiling);
    Call(aclrtMalloc(reinterpret_cast<void **>(&workspace), workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST), "aclrtMalloc");

    if (tiling.m0 == 128)
    {
        Config128::Launch(stream, blockNum, shmemx_get_ffts_config(), tensors, workspace, symmetric, tiling);
    }
    if (tiling.m0 == 256)
    {
        Config256::Launch(stream, blockNum, shmemx_get_ffts_config(), tensors, workspace, symmetric, tiling);
    }
    Call(aclrtSynchronizeStream(stream), "aclrtSynchronizeStream");
    host.WriteResultFile(tensors, tiling, rankId, dataDir);

    Call(aclrtFree(workspace), "aclrtFree");
    FreeDeviceSpace(tensors);
    shmem_free(symmetric);
    Call(shmem_finalize(), "shmem_finalize");
    Call(aclrtDestroyStream(stream), "aclrtDestroyStream");
    Call(aclrtResetDevice(deviceId), "aclrtResetDevice");
    Call(aclFinalize(), "aclFinalize");
    return EXIT_SUCCESS;
}
