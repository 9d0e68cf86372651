# yaml-language-server: $schema=../docs/operator.schema.json
name: w8a8_static_projection
abbr: w8a8st
description: A row-parallel projection with static W8A8, which has an int32 bias and one scale for each channel.
pattern: matmul_allreduce
dtypes: [int8]
output_dtype: bf16
dequant: {a_scale: none, bias: true}
transposes: [nt]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
