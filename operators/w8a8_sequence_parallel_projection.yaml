# yaml-language-server: $schema=../docs/operator.schema.json
name: w8a8_sequence_parallel_projection
abbr: w8a8sp
description: A W8A8 down projection whose result is scattered along the sequence.
pattern: matmul_reduce_scatter
dtypes: [int8]
output_dtype: bf16
transposes: [nt, nn]
epilogue: [dequant, bias]
tiles:
  - {m: 128, n: 256, k: 512, l0_k: 128}
