# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul_remote_read
abbr: ouragmrr
description: The maths of the example that reads from its peers. This kernel writes to them.
pattern: allgather_matmul
dtypes: [fp16]
transposes: [nn]
