# yaml-language-server: $schema=../docs/operator.schema.json
name: attention_out_add_rmsnorm
abbr: attnnorm
description: Attention's output projection under tensor parallelism, with the skip connection and the next norm.
pattern: matmul_allreduce
dtypes: [bf16]
scalars: {eps: 1.0e-6}
epilogue:
  - h = x + residual[row, column]
  - x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
outputs: [h]
