# yaml-language-server: $schema=../docs/operator.schema.json
name: ulysses_qkv_projection
abbr: ulyqkv
description: Projects this rank's tokens, and gives each rank all tokens of its own heads, as before Ulysses attention.
pattern: matmul_alltoall
split: columns
dtypes: [bf16]
tiles: [{m: 128, n: 256}]
transposes: [nt]
epilogue: [bias]
