# yaml-language-server: $schema=../docs/operator.schema.json
name: w8a8_row_parallel_projection
abbr: w8a8row
description: A row-parallel W8A8 projection with a scale for each token, an int32 bias and the skip connection.
pattern: matmul_allreduce
dtypes: [int8]
dequant: {bias: true}
epilogue: [dequant, residual]
transposes: [nn]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
