# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul_dequant
abbr: ouragdq
description: AllGather and an int8 matmul, with one scale for each channel.
pattern: allgather_matmul
dtypes: [int8]
dequant: {a_scale: none}
transposes: [nn]
