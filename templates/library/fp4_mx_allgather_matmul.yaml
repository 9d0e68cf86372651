pattern: allgather_matmul
tiles: [{m: 128, n: 256}, {m: 256, n: 128}]  # The example's are deeper in K, which only 4-bit elements allow.
tensors:
  a: {shape: [m, k / 2], dtype: uint8}
  b: {shape: [k, n / 2], dtype: uint8}
  a_scale: {shape: [m, (k + 63) / 64 * 2], dtype: uint8}
  b_scale: {shape: [(k + 63) / 64, n, 2], dtype: uint8}
requires: [n % 2 == 0, k % 64 == 0]  # Its host class does not pad the scales to pairs.
reference: mx_matmul.py
example:
  reads: [a, b, a_scale, b_scale]
  expects: {ElementA: float4_e2m1x2_t, ElementB: float4_e2m1x2_t, LayoutA: RowMajor, LayoutB: RowMajor}
  settings: {PATTERN: allgather_matmul, FORMAT: float4_e2m1fn}
