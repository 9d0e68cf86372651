# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul
abbr: ouragm
description: Each rank multiplies every rank's rows.
pattern: allgather_matmul
dtypes: [fp16]
transposes: [nn]
