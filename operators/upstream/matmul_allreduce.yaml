# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_matmul_allreduce
abbr: ourmmar
description: Every rank gets the sum of the ranks' products.
pattern: matmul_allreduce
dtypes: [fp16]
transposes: [nn]
