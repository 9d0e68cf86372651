pattern: allgather_matmul  # The nearest: there is no product.
dtypes: [bf16]
tensors:
  a: {shape: [m, n]}
  b: {shape: [1]}
  scale: {shape: [1], dtype: fp32}
  d: {shape: [ranks * m, n], dtype: uint8}
requires: [k == 1]  # The example takes m * n * k elements.
reference: hif8_quant.py
test: {harness: false}
example:
  reads: [a, scale]
  expects: {ElementInput: bfloat16_t, ElementOutput: hifloat8_t}
