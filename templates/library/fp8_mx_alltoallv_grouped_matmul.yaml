pattern: alltoallv_grouped_matmul
tensors:
  a: {shape: [m, k], dtype: uint8}
  b: {shape: [experts / ranks, k, n], dtype: uint8}
  a_scale: {shape: [m, (k + 63) / 64 * 2], dtype: uint8}
  b_scale: {shape: [experts / ranks, (k + 63) / 64, n, 2], dtype: uint8}
requires: [k % 64 == 0]  # Its host class does not pad the scales to pairs.
reference: mx_matmul.py
example:
  reads: [a, b, a_scale, b_scale, local_tokens, global_tokens]
  expects: {ElementA: float8_e4m3_t, ElementB: float8_e4m3_t, LayoutA: RowMajor, LayoutB: RowMajor}
  settings: {PATTERN: alltoallv_grouped_matmul, FORMAT: float8_e4m3fn}
