# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp4_mx_matmul_reduce_scatter
abbr: ourmx4rs
description: A matmul and ReduceScatter in MXFP4.
pattern: matmul_reduce_scatter
arch: ascend950
dtypes: [mxfp4]
transposes: [nn]
