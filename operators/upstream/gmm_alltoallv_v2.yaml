# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_gmm_alltoallv_v2
abbr: ourgav2
description: A grouped matmul and the MoE combine, with one table of all ranks' tokens.
pattern: grouped_matmul_alltoallv
token_table: whole
dtypes: [fp16]
transposes: [nn]
