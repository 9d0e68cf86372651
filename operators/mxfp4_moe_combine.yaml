# yaml-language-server: $schema=../docs/operator.schema.json
name: mxfp4_moe_combine
abbr: mx4comb
description: The experts' down projection in MXFP4, and the way back to the tokens' ranks.
pattern: grouped_matmul_alltoallv
arch: ascend950
dtypes: [mxfp4]
transposes: [nn]
tiles: [{m: 128, n: 256, k: 512, l0_k: 256}]
