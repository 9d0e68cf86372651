// The part of SHMEM that operators use. Plain host compilers read this too; kernels get coc_sim/shmem_device.h with it.
#pragma once

#include "acl/acl.h"

constexpr int DEFAULT_TIMEOUT = 120;
#define ACLSHMEM_MAX_IP_PORT_LEN 64
#define ACLSHMEM_MAX_AIV_PER_NPU 48

enum aclshmem_error_code_t : int
{
    ACLSHMEM_SUCCESS = 0,
    ACLSHMEM_INVALID_PARAM = -1,
    ACLSHMEM_INVALID_VALUE = -2,
    ACLSHMEM_INNER_ERROR = -4,
    ACLSHMEM_NOT_INITED = -5
};

enum aclshmemx_bootstrap_t
{
    ACLSHMEMX_INIT_WITH_DEFAULT = 1
};

enum data_op_engine_type_t
{
    ACLSHMEM_DATA_OP_MTE = 1,
    ACLSHMEM_DATA_OP_SDMA = 2,
    ACLSHMEM_DATA_OP_ROCE = 4,
    ACLSHMEM_DATA_OP_UDMA = 8
};

struct aclshmem_init_optional_attr_t
{
    int version = 0;
    data_op_engine_type_t data_op_engine_type = ACLSHMEM_DATA_OP_MTE;
    uint32_t shm_init_timeout = DEFAULT_TIMEOUT;
    uint32_t shm_create_timeout = DEFAULT_TIMEOUT;
    uint32_t control_operation_timeout = DEFAULT_TIMEOUT;
};

struct aclshmemx_init_attr_t
{
    int my_pe;
    int n_pes;
    char ip_port[ACLSHMEM_MAX_IP_PORT_LEN];
    uint64_t local_mem_size;
    aclshmem_init_optional_attr_t option_attr;
    void *comm_args;
};

struct aclshmemx_uniqueid_t
{
    int32_t version;
    int my_pe;
    int n_pes;
};

#pragma GCC visibility push(default)
extern "C"
{
    int aclshmemx_init_attr(aclshmemx_bootstrap_t bootstrap, aclshmemx_init_attr_t *attributes);
    int aclshmem_finalize();
    int32_t aclshmemx_set_conf_store_tls(bool enable, const char *info, uint32_t length);
    uint64_t util_get_ffts_config();

    void *aclshmem_malloc(size_t size);
    void *aclshmem_calloc(size_t count, size_t size);
    void *aclshmem_align(size_t alignment, size_t size);
    void aclshmem_free(void *data);
    void aclshmemx_barrier_all_on_stream(aclrtStream stream);

    // These serve the host and kernels alike.
    int aclshmem_my_pe();
    int aclshmem_n_pes();
    void *aclshmem_ptr(const void *data, int pe);
    void aclshmem_barrier_all();
}
#pragma GCC visibility pop

// The older spellings, which most operators use.
#define shmem_finalize aclshmem_finalize
#define shmemx_get_ffts_config util_get_ffts_config
#define shmem_malloc aclshmem_malloc
#define shmem_calloc aclshmem_calloc
#define shmem_align aclshmem_align
#define shmem_free aclshmem_free
#define shmem_my_pe aclshmem_my_pe
#define shmem_n_pes aclshmem_n_pes
#define shmem_ptr aclshmem_ptr
#define shmem_barrier_all aclshmem_barrier_all

#ifdef __CCE_AICORE__
#include "coc_sim/shmem_device.h"
#endif
