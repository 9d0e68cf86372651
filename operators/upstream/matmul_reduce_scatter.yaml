# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_matmul_reduce_scatter
abbr: ourmmrs
description: Each rank gets its rows of the sum of the ranks' products.
pattern: matmul_reduce_scatter
dtypes: [fp16]
transposes: [nn]
