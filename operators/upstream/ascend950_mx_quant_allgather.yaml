# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_mx_quant_allgather
abbr: ourmxqag
description: Gathers all ranks' rows as MXFP8, with a scale for each 32 elements.
arch: ascend950
dtypes: [bf16]
pattern: allgather
tensors:
  d: {dtype: mxfp8}
