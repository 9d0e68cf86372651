# yaml-language-server: $schema=../docs/operator.schema.json
name: quant_exchange_projection
abbr: quantex
description: Quantises its rows, so that int8 crosses the links, and multiplies them by an int8 weight.
pattern: alltoall_matmul
dtypes: [bf16]
prologue: [quant]
epilogue: [dequant, bias]
transposes: [nt]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
