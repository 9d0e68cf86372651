pattern: alltoallv_grouped_matmul
experts_per_rank: 4
tensors:
  expert_ids: {shape: [m, 4], dtype: int32}
  d: {shape: [ranks * m * 4, n / 2]}
requires: [n % 2 == 0]
reference: top_k_dispatch.py
test: {harness: false}
example:
  reads: [a, b, expert_ids]
  expects: {topK: 4}
  settings: {SWIGLU: true}
