# yaml-language-server: $schema=../docs/operator.schema.json
name: moe_combine
abbr: moecomb
description: Applies each expert's down projection, and returns the tokens to their ranks.
pattern: grouped_matmul_alltoallv
dtypes: [bf16]
transposes: [nn, nt]
experts_per_rank: 4
