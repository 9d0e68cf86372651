# yaml-language-server: $schema=../docs/operator.schema.json
name: heads_for_tokens
abbr: h4t
description: Gives each rank all tokens of its own heads, as Ulysses attention does between its projections.
pattern: alltoall
split: columns
dtypes: [bf16]
