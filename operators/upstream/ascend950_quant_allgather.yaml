# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_quant_allgather
abbr: ourqag
description: Multiplies each element by one scale, and gathers all ranks' rows as HiF8.
arch: ascend950
dtypes: [bf16]
pattern: allgather
scalars: {scale: 1.0}
prologue: [x = x * scale]
tensors:
  d: {dtype: hif8}
