pattern: alltoallv_grouped_matmul
tensors:
  token_table: {shape: [ranks, experts], dtype: int32}
reference: one_token_table.py
example:
  reads: [a, b, token_table]
