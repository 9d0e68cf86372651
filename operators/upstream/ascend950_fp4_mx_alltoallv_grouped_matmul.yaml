# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp4_mx_alltoallv_grouped_matmul
abbr: ourmx4disp
description: MoE dispatch and a grouped matmul in MXFP4.
pattern: alltoallv_grouped_matmul
arch: ascend950
dtypes: [mxfp4]
transposes: [nn]
