# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul_with_gather_result
abbr: ouragmwg
description: Each rank multiplies every rank's rows, and keeps them too.
pattern: allgather_matmul
gather_output: true
dtypes: [fp16]
transposes: [nn]
