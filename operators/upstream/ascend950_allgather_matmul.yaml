# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_allgather_matmul
abbr: oura5agm
description: Each rank multiplies every rank's rows.
pattern: allgather_matmul
arch: ascend950
dtypes: [fp16]
transposes: [nn]
