# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_dispatch_gmm_dequant_swiglu
abbr: ourdgds
description: Quantises each token and sends it to its four experts, which multiply it in int8 and run SwiGLU.
pattern: alltoallv_grouped_matmul
top_k: 4
experts_per_rank: 4
dtypes: [bf16]
prologue: [quant]
epilogue: [dequant, swiglu]
transposes: [nn]
