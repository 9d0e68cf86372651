# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_mxfp8_matmul_alltoall
abbr: ourmx8mmata
description: A matmul in MXFP8, after which each rank gets a share of the columns.
pattern: matmul_alltoall
split: columns
arch: ascend950
dtypes: [mxfp8]
transposes: [nn]
