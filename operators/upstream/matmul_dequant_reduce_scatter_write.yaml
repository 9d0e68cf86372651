# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_matmul_dequant_reduce_scatter_write
abbr: ourdqrs
description: An int8 matmul with an int32 bias and both kinds of scale, then ReduceScatter.
pattern: matmul_reduce_scatter
dtypes: [int8]
dequant: {bias: true}  # CATCCOS's example adds the bias on rank 0 alone, so give the other ranks zeros.
transposes: [nn]
