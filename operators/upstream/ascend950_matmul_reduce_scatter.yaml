# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_matmul_reduce_scatter
abbr: oura5mmrs
description: Each rank gets its rows of the sum of the ranks' products.
pattern: matmul_reduce_scatter
arch: ascend950
dtypes: [fp16]
transposes: [nn]
