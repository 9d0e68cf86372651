# yaml-language-server: $schema=../docs/operator.schema.json
name: gradient_reduce_scatter
abbr: gradrs
description: Sums the ranks' gradients in fp32, and gives each rank its share of the rows.
pattern: reduce_scatter
dtypes: [bf16]
