# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_quant_alltoall
abbr: ourqa2a
description: Multiplies each row by its scale, and exchanges the rows as HiF8.
arch: ascend950
dtypes: [bf16]
pattern: alltoall
prologue:
  - x = x * scale[row]  # The example has one scale for each rank's share of the rows.
tensors:
  scale: {dtype: fp32}
  d: {dtype: hif8}
