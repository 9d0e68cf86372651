# yaml-language-server: $schema=../docs/operator.schema.json
name: ulysses_out_projection
abbr: ulyout
description: Gives each rank all heads of its own tokens, and projects them, as after Ulysses attention.
pattern: alltoall_matmul
split: columns
dtypes: [bf16]
tiles: [{m: 128, n: 256}]
transposes: [nt]
epilogue: [bias]
