pattern: grouped_matmul_alltoallv
example:
  reads: [a, b, local_tokens, global_tokens]
