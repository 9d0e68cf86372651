pattern: alltoallv_grouped_matmul
test:
  shapes: [{m: 300, n: 280, k: 256}]  # Rows of A that need no padding in a stage.
example:
  reads: [a, b, local_tokens, global_tokens]
