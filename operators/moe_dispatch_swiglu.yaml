# yaml-language-server: $schema=../docs/operator.schema.json
name: moe_dispatch_swiglu
abbr: moeswiglu
description: Sends tokens to their experts, and applies each expert's gate and up projections and SwiGLU.
pattern: alltoallv_grouped_matmul
dtypes: [bf16]
transposes: [nn, nt]
epilogue: [swiglu]
