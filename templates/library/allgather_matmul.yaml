pattern: allgather_matmul
