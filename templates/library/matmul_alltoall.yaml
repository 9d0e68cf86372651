pattern: matmul_alltoall
