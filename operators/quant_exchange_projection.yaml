# yaml-language-server: $schema=../docs/operator.schema.json
name: quant_exchange_projection
abbr: quantex
description: Ulysses attention's output projection with an int8 weight. It quantises first, so that int8 travels.
pattern: alltoall_matmul
split: columns
dtypes: [bf16]
prologue: [quant]
epilogue: [dequant, bias]
transposes: [nt]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
