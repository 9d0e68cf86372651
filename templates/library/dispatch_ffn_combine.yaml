pattern: alltoallv_grouped_matmul
experts_per_rank: 4
tensors:
  b2: {shape: [experts / ranks, n / 2, k]}
  expert_ids: {shape: [m, 4], dtype: int32}
  probs: {shape: [m, 4], dtype: fp32}
  d: {shape: [m, k]}
requires: [n % 2 == 0]
reference: top_k_dispatch.py
test: {harness: false}
example:
  reads: [a, b, b2, expert_ids, probs]
  expects: {topK: 4}
  settings: {SWIGLU: true}
