pattern: matmul_reduce_scatter
dtypes: [int8]
epilogue: [dequant]
tensors:
  bias: {shape: [n], dtype: int32}
reference: bias_before_dequant.py
example:
  reads: [a, b, token_scale, channel_scale, bias]
