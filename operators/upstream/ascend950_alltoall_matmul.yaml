# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_alltoall_matmul
abbr: oura5atam
description: The ranks exchange rows, and then multiply them.
pattern: alltoall_matmul
arch: ascend950
dtypes: [fp16]
transposes: [nn]
