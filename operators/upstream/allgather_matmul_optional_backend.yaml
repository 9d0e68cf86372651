# yaml-language-server: $schema=../../docs/operator.schema.json
# The example has a SHMEM and an HCCL backend for each architecture, all with this maths. A spec generates the former.
name: our_allgather_matmul_optional_backend
abbr: ouragmmshmem
description: Gathers every rank's A through SHMEM, and multiplies it by this rank's B.
pattern: allgather_matmul
dtypes: [fp16]
tiles: [{m: 128, n: 256}]
transposes: [nn]
