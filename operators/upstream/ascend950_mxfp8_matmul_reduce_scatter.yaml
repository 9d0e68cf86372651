# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_mxfp8_matmul_reduce_scatter
abbr: ourmx8rs
description: A matmul and ReduceScatter in MXFP8, with E5M2 elements.
pattern: matmul_reduce_scatter
arch: ascend950
dtypes: [mxfp8_e5m2]
output_dtype: bf16
transposes: [nt]
