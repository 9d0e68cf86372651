# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_matmul_alltoall
abbr: oura5mata
description: The ranks multiply their rows, and then exchange them.
pattern: matmul_alltoall
arch: ascend950
dtypes: [fp16]
transposes: [nn]
