# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_allgather_matmul_udma
abbr: ouragmmudma
description: Gathers every rank's A over UDMA, and multiplies it by this rank's B.
pattern: allgather_matmul
arch: ascend950
transport: udma
dtypes: [fp16]
transposes: [nn]
