# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_alltoallv_grouped_matmul
abbr: our950agmm
description: MoE dispatch and a grouped matmul, on Ascend950.
pattern: alltoallv_grouped_matmul
arch: ascend950
dtypes: [fp16]
transposes: [nn]
