# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_grouped_matmul_alltoallv_tla
abbr: ourgmmat
description: A grouped matmul and the MoE combine.
pattern: grouped_matmul_alltoallv
dtypes: [fp16]
transposes: [nn]
