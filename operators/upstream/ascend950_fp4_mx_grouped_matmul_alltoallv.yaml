# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp4_mx_grouped_matmul_alltoallv
abbr: ourmx4comb
description: A grouped matmul and the MoE combine in MXFP4.
pattern: grouped_matmul_alltoallv
arch: ascend950
dtypes: [mxfp4]
transposes: [nn]
