# yaml-language-server: $schema=../docs/operator.schema.json
name: allreduce_on_16_ranks
abbr: ar16
description: A row-parallel projection over the 16 devices of an Atlas A3 server.
pattern: matmul_allreduce
dtypes: [bf16]
transposes: [nt]
tiles: [{m: 128, n: 256}]
test: {ranks: [16]}
