# yaml-language-server: $schema=../docs/operator.schema.json
name: scaled_projection_exchange
abbr: projex
description: A projection whose rows are then exchanged between ranks, with a learned scale on each channel.
pattern: matmul_alltoall
dtypes: [fp16]
transposes: [nt]
epilogue: [scale]
