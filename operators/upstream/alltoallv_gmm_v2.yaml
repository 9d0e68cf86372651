# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_alltoallv_gmm_v2
abbr: ouragv2
description: MoE dispatch and a grouped matmul, with one table of all ranks' tokens.
pattern: alltoallv_grouped_matmul
token_table: whole
dtypes: [fp16]
transposes: [nn]
