# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp8_mx_grouped_matmul_alltoallv
abbr: ourmx8comb
description: A grouped matmul and the MoE combine in MXFP8.
pattern: grouped_matmul_alltoallv
arch: ascend950
dtypes: [mxfp8]
transposes: [nn]
