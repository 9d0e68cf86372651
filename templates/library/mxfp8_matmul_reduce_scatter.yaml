pattern: matmul_reduce_scatter
dtypes: [bf16]
tensors:
  a: {shape: [m, k], dtype: uint8}
  b: {shape: [n, k], dtype: uint8}
  a_scale: {shape: [m, (k + 63) / 64 * 2], dtype: uint8}
  b_scale: {shape: [n, (k + 63) / 64 * 2], dtype: uint8}
reference: mx_matmul.py
example:
  reads: [a, b, a_scale, b_scale]
  expects: {ElementA: float8_e5m2_t, ElementB: float8_e5m2_t, LayoutA: RowMajor, LayoutB: ColumnMajor}
  settings: {PATTERN: matmul_reduce_scatter, FORMAT: float8_e5m2, B_IS_COLUMN_MAJOR: true}
