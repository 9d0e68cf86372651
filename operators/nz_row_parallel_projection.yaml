# yaml-language-server: $schema=../docs/operator.schema.json
name: nz_row_parallel_projection
abbr: nzproj
description: A row-parallel projection whose weight is already in the NZ format.
pattern: matmul_allreduce
dtypes: [bf16]
weights: {layout: nz}
transposes: [nt]
tiles: [{m: 128, n: 256}]
