pattern: grouped_matmul_alltoallv
tensors:
  a: {shape: [m, k], dtype: uint8}
  b: {shape: [experts / ranks, k, n], dtype: uint8}
  a_scale: {shape: [m, (k + 63) / 64 * 2], dtype: uint8}
  b_scale: {shape: [experts / ranks, (k + 63) / 64, n, 2], dtype: uint8}
reference: mx_matmul.py
example:
  reads: [a, b, a_scale, b_scale, local_tokens, global_tokens]
  expects: {ElementA: float8_e4m3_t, ElementB: float8_e4m3_t, LayoutA: RowMajor, LayoutB: RowMajor}
  settings: {PATTERN: grouped_matmul_alltoallv, FORMAT: float8_e4m3fn}
