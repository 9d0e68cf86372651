// RDMA and UDMA. A core posts a copy to its rank's queue for one peer, and goes on. The copy is over only for a core
// that has called quiet for that peer, or has seen a signal that came after it.
#pragma once

#include "kernel_operator.h"
#include "shmem.h"

#pragma GCC visibility push(default)
namespace coc::sim
{

struct Posting
{
    const char *name;
    data_op_engine_type_t engine;
    int peer;
};

/// One of the two addresses is in the peer's heap.
void PostCopy(const Posting &posting, __gm__ void *to, const __gm__ void *from, uint64_t bytes);
/// It is written once the last copy that was posted for the peer has arrived.
void PostSignal(const Posting &posting, __gm__ uint64_t *signal, uint64_t value);
void AwaitQueue(const Posting &posting);
/// The scalar unit builds each entry of a queue in UB.
void UseQueueScratch(const char *name, uint64_t address, uint32_t bytes);

}  // namespace coc::sim
#pragma GCC visibility pop

template <class T>
void aclshmemi_roce_write(__gm__ T *to, __gm__ T *from, uint32_t pe, uint32_t /* queue */, uint64_t bytes,
                          AscendC::LocalTensor<uint64_t> scratch, AscendC::LocalTensor<uint32_t>, uint32_t /* event */)
{
    coc::sim::UseQueueScratch(__func__, (uint64_t)scratch.GetPhyAddr(), sizeof(uint64_t));
    coc::sim::PostCopy({__func__, ACLSHMEM_DATA_OP_ROCE, int(pe)}, to, from, bytes);
}

template <class T>
void aclshmemi_roce_read(__gm__ T *to, __gm__ T *from, uint32_t pe, uint32_t /* queue */, uint64_t bytes,
                         AscendC::LocalTensor<uint64_t> scratch, AscendC::LocalTensor<uint32_t>, uint32_t /* event */)
{
    coc::sim::UseQueueScratch(__func__, (uint64_t)scratch.GetPhyAddr(), sizeof(uint64_t));
    coc::sim::PostCopy({__func__, ACLSHMEM_DATA_OP_ROCE, int(pe)}, to, from, bytes);
}

inline void aclshmemi_roce_quiet(uint32_t pe, uint32_t /* queue */, AscendC::LocalTensor<uint64_t>,
                                 AscendC::LocalTensor<uint32_t>, uint32_t /* event */)
{
    coc::sim::AwaitQueue({__func__, ACLSHMEM_DATA_OP_ROCE, int(pe)});
}

template <class T>
void aclshmemx_roce_quiet(uint32_t pe, __ubuf__ T *, uint32_t /* event */)
{
    coc::sim::AwaitQueue({__func__, ACLSHMEM_DATA_OP_ROCE, int(pe)});
}

inline void aclshmemx_udma_quiet(int pe) { coc::sim::AwaitQueue({__func__, ACLSHMEM_DATA_OP_UDMA, pe}); }

// A put's `to` and a get's `from` are this rank's own symmetric addresses, and stand for the peer's.
#define COC_SIM_QUEUED_COPY(name, engine, TO, FROM)                                                                 \
    template <class T, pipe_t = PIPE_MTE3>                                                                          \
    void name(__gm__ T *to, __gm__ T *from, __ubuf__ T *scratch, uint32_t count, int pe, uint32_t /* event */ = 0)  \
    {                                                                                                               \
        coc::sim::UseQueueScratch(#name, (uint64_t)scratch, 64);                                                    \
        coc::sim::PostCopy({#name, engine, pe}, TO, FROM, uint64_t{count} * sizeof(T));                             \
    }                                                                                                               \
    template <class T, pipe_t = PIPE_MTE3>                                                                          \
    void name(AscendC::GlobalTensor<T> to, AscendC::GlobalTensor<T> from, AscendC::LocalTensor<T> scratch,          \
              uint32_t count, int pe, uint32_t event = 0)                                                           \
    {                                                                                                               \
        name((__gm__ T *)to.GetPhyAddr(), (__gm__ T *)from.GetPhyAddr(), (__ubuf__ T *)scratch.GetPhyAddr(), count, \
             pe, event);                                                                                            \
    }
COC_SIM_QUEUED_COPY(aclshmemx_roce_put_nbi, ACLSHMEM_DATA_OP_ROCE, aclshmem_ptr(to, pe), from)
COC_SIM_QUEUED_COPY(aclshmemx_roce_get_nbi, ACLSHMEM_DATA_OP_ROCE, to, aclshmem_ptr(from, pe))
COC_SIM_QUEUED_COPY(aclshmemx_udma_put_nbi, ACLSHMEM_DATA_OP_UDMA, aclshmem_ptr(to, pe), from)
COC_SIM_QUEUED_COPY(aclshmemx_udma_get_nbi, ACLSHMEM_DATA_OP_UDMA, to, aclshmem_ptr(from, pe))
#undef COC_SIM_QUEUED_COPY

template <class T, pipe_t = PIPE_MTE3>
void aclshmemx_udma_put_signal_nbi(__gm__ T *to, __gm__ T *from, uint32_t count, __gm__ uint64_t *signal,
                                   uint64_t value, int pe, __ubuf__ uint8_t *scratch = nullptr,
                                   uint32_t /* event */ = 0)
{
    const coc::sim::Posting posting{__func__, ACLSHMEM_DATA_OP_UDMA, pe};
    if (scratch) coc::sim::UseQueueScratch(__func__, (uint64_t)scratch, 128);
    coc::sim::PostCopy(posting, aclshmem_ptr(to, pe), from, uint64_t{count} * sizeof(T));
    coc::sim::PostSignal(posting, (__gm__ uint64_t *)aclshmem_ptr(signal, pe), value);
}
