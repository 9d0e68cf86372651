# yaml-language-server: $schema=../docs/operator.schema.json
name: batch_invariant_projection
abbr: invariant
description: A row-parallel projection that gives a row the same bits in any batch, for deterministic inference.
pattern: matmul_allreduce
dtypes: [bf16]
reduce: ordered
transposes: [nt]
tiles: [{m: 128, n: 256}]
