pattern: matmul_alltoall
tensors:
  a: {shape: [m, k], dtype: uint8}
  b: {shape: [k, n], dtype: uint8}
  a_scale: {shape: [m, (k + 63) / 64 * 2], dtype: uint8}
  b_scale: {shape: [(k + 63) / 64, n, 2], dtype: uint8}
  d: {shape: [ranks * m, n / ranks]}
requires: [k % 64 == 0, n % (256 * ranks) == 0]  # A tile goes whole to one rank.
reference: mx_matmul.py
example:
  reads: [a, b, a_scale, b_scale]
  expects: {ElementA: float8_e4m3_t, ElementB: float8_e4m3_t, LayoutA: RowMajor, LayoutB: RowMajor}
  settings: {PATTERN: matmul_alltoall, FORMAT: float8_e4m3fn, SHARES_COLUMNS: true}
