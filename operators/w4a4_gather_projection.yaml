# yaml-language-server: $schema=../docs/operator.schema.json
name: w4a4_gather_projection
abbr: w4a4proj
description: A column-parallel projection in which int4 rows travel and meet an int4 NZ weight.
pattern: allgather_matmul
dtypes: [int4]
weights: {layout: nz}
epilogue: [dequant]
transposes: [nn]
tiles: [{m: 128, n: 256, k: 512, l0_k: 128}]
