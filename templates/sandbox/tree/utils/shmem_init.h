/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef SHMEM_INIT_H
#define SHMEM_INIT_H

#include <cstdio>

#include "shmem.h"

// Fills in what aclshmemx_init_attr needs.
inline int32_t set_attr(int32_t rank, int32_t ranks, uint64_t heapBytes, const char *address,
                        aclshmemx_init_attr_t *attributes, aclshmemx_uniqueid_t *id)
{
    *attributes = {};
    std::snprintf(attributes->ip_port, sizeof(attributes->ip_port), "%s", address);
    attributes->my_pe = id->my_pe = rank;
    attributes->n_pes = id->n_pes = ranks;
    attributes->local_mem_size = heapBytes;
    attributes->option_attr.data_op_engine_type = ACLSHMEM_DATA_OP_MTE;
    attributes->comm_args = id;
    return *address ? ACLSHMEM_SUCCESS : ACLSHMEM_INVALID_VALUE;
}

#endif  // SHMEM_INIT_H
