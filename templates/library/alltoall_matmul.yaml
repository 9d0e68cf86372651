pattern: alltoall_matmul
