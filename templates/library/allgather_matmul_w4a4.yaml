pattern: allgather_matmul
dtypes: [bf16]
tensors:
  a: {shape: [m, k / 2], dtype: uint8}
  b: {shape: [n / 64, k, 32], dtype: uint8}
  packed_scale: {shape: [n, 2], dtype: int32}
  per_token: {shape: [ranks * m], dtype: fp32}
requires: [n % 64 == 0, k % 64 == 0]
reference: int4_matmul.py
test:
  harness: false  # Its host class takes A from the symmetric heap, and only its main.cpp frees that.
  shapes: [{m: 800, n: 256, k: 64}]  # Three rounds of whole tiles.
example:
  reads: [a, b, packed_scale, per_token]
  expects: {ElementA: int4b_t, ElementB: int4b_t, LayoutB: zN, ElementD: bfloat16_t}
