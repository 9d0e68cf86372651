# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_grouped_matmul_alltoallv
abbr: ourgmma
description: A grouped matmul and the MoE combine.
pattern: grouped_matmul_alltoallv
dtypes: [fp16]
transposes: [nn]
