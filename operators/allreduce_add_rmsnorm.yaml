# yaml-language-server: $schema=../docs/operator.schema.json
name: allreduce_add_rmsnorm
abbr: arnorm
description: Sums the ranks' rows, adds the residual and normalises, with the sum as a second output.
pattern: allreduce
dtypes: [bf16]
epilogue:
  - h = x + residual[row, column]
  - x = h
  - rmsnorm
outputs: [h]
test: {ranks: [3, 2, 4]}
