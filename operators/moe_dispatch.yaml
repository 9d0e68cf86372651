# yaml-language-server: $schema=../docs/operator.schema.json
name: moe_dispatch
abbr: moedisp
description: Sends tokens to their experts, and applies each expert's up projection and SiLU.
pattern: alltoallv_grouped_matmul
dtypes: [bf16]
transposes: [nn, nt]
epilogue: [silu]
experts_per_rank: 4
