# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_allgather_matmul_rdma
abbr: ouragmmrdma
description: Gathers every rank's A over RDMA, and multiplies it by this rank's B.
pattern: allgather_matmul
transport: rdma
dtypes: [fp16]
tiles: [{m: 128, n: 256}]
transposes: [nn]
