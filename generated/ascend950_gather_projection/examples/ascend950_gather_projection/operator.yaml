# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# In snake_case, at most 48 characters: the folder, the build target and the stem of every other name.
name: ascend950_gather_projection
# The short name that the harness's run.sh takes.
abbr: a5gproj
# One line about the operator, for its README.
description: A gated MLP's W8A8 gate projection under sequence parallelism, on Ascend950.
# What is fused.
pattern: allgather_matmul
# The NPU architecture.
arch: ascend950
# Types of A and B: fp16, bf16 or both, or else one quantised type. The example runs the first.
dtypes: [int8]
# With quantised inputs, the type of the result. Default: fp16.
output_dtype: bf16
# Layouts of A and B to compile: n is row-major, t column-major. The example runs the first.
transposes: [nt]
# Steps on the result, in order, computed in fp32. int8 inputs need dequant first.
epilogue: [dequant, silu]
# The version of this file's format.
version: 1
# Tile configurations, each compiled separately. With comm, the example runs only the first.
tiles:
  - {m: 128, n: 256, k: 512, l0_k: 128}
  - {m: 256, n: 128, k: 512, l0_k: 128}
# What `verify` and the example's run.sh cover.
test: {ranks: [2, 3, 4]}
