# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_fp4_mx_allgather_matmul
abbr: ourmx4ag
description: AllGather and a matmul in MXFP4.
pattern: allgather_matmul
arch: ascend950
dtypes: [mxfp4]
transposes: [nn]
