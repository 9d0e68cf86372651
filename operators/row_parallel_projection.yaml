# yaml-language-server: $schema=../docs/operator.schema.json
name: row_parallel_projection
abbr: rowproj
description: Attention's output projection under tensor parallelism, with its bias and the skip connection.
pattern: matmul_allreduce
dtypes: [bf16, fp16]
transposes: [nt]            # nn.Linear keeps its weight as [out, in]
epilogue: [bias, residual]
