pattern: matmul_allreduce
