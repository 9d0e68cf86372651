# yaml-language-server: $schema=../docs/operator.schema.json
name: mxfp8_gather_projection
abbr: mx8proj
description: A column-parallel projection in MXFP8, whose rows travel with their scales.
pattern: allgather_matmul
arch: ascend950
dtypes: [mxfp8]
output_dtype: bf16
transposes: [nt]
tiles: [{m: 128, n: 256, k: 256, l0_k: 128}]
