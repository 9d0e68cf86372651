# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp8_mx_alltoallv_grouped_matmul
abbr: ourmx8disp
description: MoE dispatch and a grouped matmul in MXFP8.
pattern: alltoallv_grouped_matmul
arch: ascend950
dtypes: [mxfp8]
transposes: [nn]
