// SHMEM's signals: 32-bit flags in symmetric memory.
#pragma once

#include "coc_sim/language.h"

enum aclshmem_signal_op_type_t
{
    ACLSHMEM_SIGNAL_SET,
    ACLSHMEM_SIGNAL_ADD
};

enum aclshmem_cmp_op_type_t
{
    ACLSHMEM_CMP_EQ,
    ACLSHMEM_CMP_NE,
    ACLSHMEM_CMP_GT,
    ACLSHMEM_CMP_GE,
    ACLSHMEM_CMP_LT,
    ACLSHMEM_CMP_LE
};

#pragma GCC visibility push(default)
/// Does not wait for the pipes: call aclshmem_fence first to signal that data is in place.
void aclshmemx_signal_op(__gm__ int32_t *signal, int32_t value, int operation, int pe);
int32_t aclshmem_signal_wait_until(__gm__ int32_t *signal, int comparison, int32_t value);
#pragma GCC visibility pop
