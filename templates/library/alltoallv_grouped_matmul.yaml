pattern: alltoallv_grouped_matmul
example:
  reads: [a, b, local_tokens, global_tokens]
