# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp8_mx_allgather_matmul
abbr: ourmx8ag
description: AllGather and a matmul in MXFP8.
pattern: allgather_matmul
arch: ascend950
dtypes: [mxfp8]
transposes: [nn]
