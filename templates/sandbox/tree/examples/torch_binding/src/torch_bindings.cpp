/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */

// Starts and ends SHMEM for PyTorch. Operators' bindings are included at the end, and use the three helpers here.
#include <torch/library.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>

#include "info.h"
#include "shmem_init.h"

namespace
{

struct Session
{
    bool initialized = false;
    int64_t rankSize = 0;
    void *symmetric = nullptr;
} session;

Session &get_catccos_state() { return session; }

uint64_t get_catccos_ffts() { return shmemx_get_ffts_config(); }

void *get_catccos_symm_ptr(size_t bytes)
{
    if (!session.symmetric)
    {
        session.symmetric = aclshmem_calloc(1, bytes);
    }
    TORCH_CHECK(session.symmetric, "the symmetric heap is too small");
    return session.symmetric;
}

int64_t Start(int64_t rank, int64_t ranks, int64_t heapBytes, const std::string &address)
{
    if (!session.initialized)
    {
        aclshmemx_init_attr_t attributes;
        aclshmemx_uniqueid_t id;
        const bool met = set_attr(rank, ranks, heapBytes, address.c_str(), &attributes, &id) == ACLSHMEM_SUCCESS &&
                         aclshmemx_init_attr(ACLSHMEMX_INIT_WITH_DEFAULT, &attributes) == ACLSHMEM_SUCCESS;
        TORCH_CHECK(met, "rank ", rank, " cannot meet the others on ", address);
        session = {true, ranks, nullptr};
    }
    return 0;
}

int64_t End()
{
    if (session.symmetric)
    {
        ACL_CHECK(aclrtSynchronizeStream(c10_npu::getCurrentNPUStream().stream()));
        shmem_free(session.symmetric);
    }
    return std::exchange(session, {}).initialized ? aclshmem_finalize() : 0;
}

}  // namespace

TORCH_LIBRARY(catccos, library)
{
    library.def("init(int rank, int ranks, int heap_bytes, str address) -> int", &Start);
    library.def("finalize() -> int", &End);
}
