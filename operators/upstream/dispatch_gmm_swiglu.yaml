# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_dispatch_gmm_swiglu
abbr: ourdgs
description: Sends each token to its four experts, which multiply it and run SwiGLU.
pattern: alltoallv_grouped_matmul
top_k: 4
experts_per_rank: 4
dtypes: [bf16]
epilogue: [swiglu]
transposes: [nn]
