# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul_dequant_bias
abbr: ouragdqb
description: AllGather and an int8 matmul, with an int32 bias and one scale for each channel.
pattern: allgather_matmul
dtypes: [int8]
dequant: {a_scale: none, bias: true}
transposes: [nn]
