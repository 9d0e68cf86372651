pattern: grouped_matmul_alltoallv
tensors:
  token_table: {shape: [ranks, experts], dtype: int32}
reference: one_token_table.py
example:
  reads: [a, b, token_table]
test:
  shapes: [{m: 300, n: 280, k: 330}]
