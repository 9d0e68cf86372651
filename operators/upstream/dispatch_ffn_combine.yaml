# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_dispatch_ffn_combine
abbr: ourdfc
description: A whole MoE layer, with four experts for each token.
pattern: moe_ffn
top_k: 4
experts_per_rank: 4
dtypes: [bf16]
transposes: [nn]
