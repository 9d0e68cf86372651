# yaml-language-server: $schema=../docs/operator.schema.json
name: w8a8_int8_allreduce
abbr: w8a8ar8
description: A row-parallel W8A8 projection whose sum travels as int8, so that half the bytes cross the links.
pattern: matmul_allreduce
dtypes: [int8]
output_dtype: bf16
dequant: {bias: true}
reduce_dtype: int8
transposes: [nn]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
