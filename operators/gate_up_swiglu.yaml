# yaml-language-server: $schema=../docs/operator.schema.json
name: gate_up_swiglu
abbr: gateup
description: The gate and up projections of a sequence-parallel MLP, with SwiGLU.
pattern: allgather_matmul
dtypes: [bf16]
epilogue: [swiglu]
transposes: [nt]
tiles: [{m: 128, n: 256}]
