# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_grouped_matmul_alltoallv
abbr: our950gmma
description: A grouped matmul and the MoE combine, on Ascend950.
pattern: grouped_matmul_alltoallv
arch: ascend950
dtypes: [fp16]
transposes: [nn]
