// SHMEM inside kernels, written on Ascend C instructions so that the sanitizer sees the same pipes as hardware uses.
#pragma once

#include "coc_sim/shmem_signal.h"
#include "kernel_operator.h"

#define ACLSHMEM_DEVICE inline __aicore__
constexpr uint64_t ACLSHMEM_INTERNAL_UB_BUF_START_ADDR = 188 * 1024;
constexpr uint32_t UB_ALIGN_SIZE = 32;

/// Joins every vector core of every rank, and in a mixed kernel drains its pipes. Cube cores pass straight through.
inline void aclshmemx_barrier_all_vec() { coc::sim::SyncRanks(true); }
inline void aclshmem_quiet()
{
    AscendC::PipeBarrier<PIPE_ALL>();
    coc::sim::FlushCache();
}
inline void aclshmem_fence() { aclshmem_quiet(); }
inline void util_set_ffts_config(uint64_t address) { AscendC::SetSyncBaseAddr(address); }

#ifdef COC_SIM_ADDRESS_SPACES
// In a kernel, it takes and gives pointers into global memory.
__gm__ void *aclshmem_ptr(const __gm__ void *data, int pe);
#endif

#define shmemx_barrier_all_vec aclshmemx_barrier_all_vec
#define shmem_quiet aclshmem_quiet
#define shmem_fence aclshmem_fence
#define shmemx_set_ffts_config util_set_ffts_config
#define shmemx_signal_op aclshmemx_signal_op
#define shmem_signal_wait_until aclshmem_signal_wait_until

/// Lengths and leading dimensions count elements.
struct non_contiguous_copy_param
{
    uint32_t repeat;
    uint32_t length;
    uint32_t src_ld;
    uint32_t dst_ld;
};

template <class T, class Params>
void aclshmemi_copy_gm2ub(AscendC::LocalTensor<T> to, AscendC::GlobalTensor<T> from, const Params &params)
{
    AscendC::DataCopyPad(to, from, params, AscendC::DataCopyPadExtParams<T>{});
}

template <class T, class Params>
void aclshmemi_copy_ub2gm(AscendC::GlobalTensor<T> to, AscendC::LocalTensor<T> from, const Params &params)
{
    AscendC::DataCopyPad(to, from, params);
}

namespace coc::sim
{

template <class T>
AscendC::GlobalTensor<T> TensorOnRank(const AscendC::GlobalTensor<T> &tensor, int pe)
{
    AscendC::GlobalTensor<T> remote;
    remote.SetGlobalBuffer(static_cast<__gm__ T *>(aclshmem_ptr(tensor.GetPhyAddr(), pe)));
    return remote;
}

/// The caller waits for MTE3 before it uses `staging` again.
template <class T>
void CopyThroughUb(AscendC::GlobalTensor<T> to, AscendC::GlobalTensor<T> from, AscendC::LocalTensor<T> staging,
                   const non_contiguous_copy_param &rows, uint32_t event)
{
    auto withGaps = [&](uint32_t sourceGap, uint32_t targetGap)
    {
        constexpr uint32_t SIZE = sizeof(T);
        return AscendC::DataCopyExtParams(rows.repeat, rows.length * SIZE, sourceGap * SIZE, targetGap * SIZE, 0);
    };
    aclshmemi_copy_gm2ub(staging, from, withGaps(rows.src_ld - rows.length, 0));
    AscendC::SetFlag<AscendC::HardEvent::MTE2_MTE3>(event);
    AscendC::WaitFlag<AscendC::HardEvent::MTE2_MTE3>(event);
    aclshmemi_copy_ub2gm(to, staging, withGaps(0, rows.dst_ld - rows.length));
}

}  // namespace coc::sim

template <class T>
void aclshmemx_mte_get_nbi(AscendC::GlobalTensor<T> to, AscendC::GlobalTensor<T> from, AscendC::LocalTensor<T> staging,
                           const non_contiguous_copy_param &rows, int pe, uint32_t event)
{
    coc::sim::CopyThroughUb(to, coc::sim::TensorOnRank(from, pe), staging, rows, event);
}

template <class T>
void aclshmemx_mte_put_nbi(AscendC::GlobalTensor<T> to, AscendC::GlobalTensor<T> from, AscendC::LocalTensor<T> staging,
                           const non_contiguous_copy_param &rows, int pe, uint32_t event)
{
    coc::sim::CopyThroughUb(coc::sim::TensorOnRank(to, pe), from, staging, rows, event);
}

#include "coc_sim/shmem_queues.h"
