# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_alltoallv_grouped_matmul
abbr: ouragmm
description: MoE dispatch and a grouped matmul.
pattern: alltoallv_grouped_matmul
dtypes: [fp16]
transposes: [nn]
