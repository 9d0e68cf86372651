pattern: grouped_matmul_alltoallv
tensors:
  token_table: {shape: [ranks, experts], dtype: int32}
reference: one_token_table.py
comm: {interval: 1}  # The kernel has no rounds, so its cases need not be large.
example:
  reads: [a, b, token_table]
