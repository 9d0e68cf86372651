pattern: allgather_matmul  # The nearest: there is no product.
dtypes: [bf16]
tensors:
  a: {shape: [m, n]}
  b: {shape: [1]}
  d: {shape: [ranks * m, n], dtype: uint8}
  d_scale: {shape: [ranks * m, n / 32], dtype: uint8, output: true}
requires: [n % 32 == 0]
reference: mx_quant.py
test: {harness: false}
example:
  reads: [a]
  writes: [d, d_scale]
  expects: {ElementInput: bfloat16_t}
