# yaml-language-server: $schema=../docs/operator.schema.json
name: combine_layernorm
abbr: combln
description: Applies SwiGLU and each expert's down projection, returns the tokens, and normalises them.
pattern: grouped_matmul_alltoallv
dtypes: [fp16]
transposes: [nt]
prologue: [swiglu]
epilogue: [layernorm]
