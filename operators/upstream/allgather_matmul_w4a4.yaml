# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul_w4a4
abbr: ourw4a4
description: AllGather and a matmul in int4, with an NZ weight and scales for tokens and channels.
pattern: allgather_matmul
dtypes: [int4]
output_dtype: bf16
weights: {layout: nz}
epilogue: [dequant]
transposes: [nn]
