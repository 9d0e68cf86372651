# yaml-language-server: $schema=../docs/operator.schema.json
name: moe_layer
abbr: moelayer
description: A whole MoE layer with int8 weights. It quantises each token and each expert's activation itself.
pattern: moe_ffn
top_k: 4
experts_per_rank: 4
capacity: 3 * m * top_k / 2
dtypes: [bf16]
prologue: [quant]
transposes: [nn]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
torch: true
