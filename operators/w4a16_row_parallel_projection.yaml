# yaml-language-server: $schema=../docs/operator.schema.json
name: w4a16_row_parallel_projection
abbr: w4a16row
description: A row-parallel projection whose int4 weight has a scale and an offset for each group of 128.
pattern: matmul_allreduce
dtypes: [bf16]
weights: {dtype: int4, group_size: 128}
transposes: [nt]
tiles: [{m: 128, n: 256}]
