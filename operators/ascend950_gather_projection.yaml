# yaml-language-server: $schema=../docs/operator.schema.json
name: ascend950_gather_projection
abbr: a5gproj
description: A gated MLP's W8A8 gate projection under sequence parallelism, on Ascend950.
pattern: allgather_matmul
arch: ascend950
dtypes: [int8]
output_dtype: bf16
transposes: [nt]
epilogue: [dequant, silu]
