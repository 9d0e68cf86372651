# yaml-language-server: $schema=../docs/operator.schema.json
name: column_parallel_mlp
abbr: colmlp
description: The first layer of an MLP under sequence parallelism, keeping the gathered input for the backward pass.
pattern: allgather_matmul
dtypes: [bf16, fp16]
transposes: [nt]
epilogue: [bias, gelu]
gather_output: true
