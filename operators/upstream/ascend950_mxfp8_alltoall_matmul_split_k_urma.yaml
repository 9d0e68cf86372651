# yaml-language-server: $schema=../../docs/operator.schema.json
name: our_ascend950_mxfp8_alltoall_matmul_split_k_urma
abbr: ourmx8atamm
description: An AllToAll that joins the ranks' rows side by side, and a matmul in MXFP8.
pattern: alltoall_matmul
split: columns
arch: ascend950
dtypes: [mxfp8]
transposes: [nt]
