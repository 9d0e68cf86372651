pattern: allgather_matmul
dtypes: [int8]
epilogue: [dequant]
tensors:
  packed_scale: {shape: [n, 2], dtype: int32}
reference: packed_channel_scales.py
example:
  reads: [a, b, packed_scale]
