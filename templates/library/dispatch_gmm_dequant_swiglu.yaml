pattern: alltoallv_grouped_matmul
dtypes: [bf16]
experts_per_rank: 4
tensors:
  b: {shape: [experts / ranks, k, n], dtype: int8}
  packed_scale: {shape: [experts / ranks, n, 2], dtype: int32}
  expert_ids: {shape: [m, 4], dtype: int32}
  d: {shape: [ranks * m * 4, n / 2]}
requires: [n % 2 == 0]
reference: top_k_dispatch.py
test:
  harness: false
  shapes: [{m: 3000, n: 64, k: 128}]  # Too many tokens to route in one UB.
example:
  reads: [a, b, packed_scale, expert_ids]
  expects: {topK: 4, ElementA0: bfloat16_t, ElementB: int8_t, ElementD: bfloat16_t}
  settings: {SWIGLU: true}
