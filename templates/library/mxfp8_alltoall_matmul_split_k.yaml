pattern: alltoall_matmul
tensors:
  a: {shape: [m, k], dtype: uint8}
  b: {shape: [n, ranks * k], dtype: uint8}
  a_scale: {shape: [m, (k + 63) / 64 * 2], dtype: uint8}
  b_scale: {shape: [n, (ranks * k + 63) / 64 * 2], dtype: uint8}
  d: {shape: [m / ranks, n]}
requires: [k % 512 == 0]
reference: mx_matmul.py
example:
  reads: [a, b, a_scale, b_scale]
  expects: {ElementA: float8_e4m3_t, ElementB: float8_e4m3_t, LayoutA: RowMajor, LayoutB: ColumnMajor}
  settings: {PATTERN: alltoall_matmul, FORMAT: float8_e4m3fn, B_IS_COLUMN_MAJOR: true, SHARES_COLUMNS: true}
