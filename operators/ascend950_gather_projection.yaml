# yaml-language-server: $schema=../docs/operator.schema.json
name: ascend950_gather_projection
abbr: a5gproj
description: A gated MLP's gate projection under sequence parallelism, on Ascend950.
pattern: allgather_matmul
arch: ascend950
dtypes: [bf16]
transposes: [nt]
epilogue: [silu]
