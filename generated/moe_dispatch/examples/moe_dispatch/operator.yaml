# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# In snake_case, at most 48 characters: the folder, the build target and the stem of every other name.
name: moe_dispatch
# The short name that the harness's run.sh takes.
abbr: moedisp
# One line about the operator, for its README.
description: Sends tokens to their experts, and applies each expert's up projection and SiLU.
# What is fused.
pattern: alltoallv_grouped_matmul
# Types of A and B: fp16, bf16 or both, or else one quantised type. The example runs the first.
dtypes: [bf16]
# Layouts of A and B to compile: n is row-major, t column-major. The example runs the first.
transposes: [nn, nt]
# Steps on the result, in order, computed in fp32. int8 inputs need dequant first.
epilogue: [silu]
# With a grouped pattern, the experts on each rank in the example.
experts_per_rank: 4
# The version of this file's format.
version: 1
# The NPU architecture.
arch: atlas_a2
# Tile configurations, each compiled separately. With comm, the example runs only the first.
tiles:
  - {m: 128, n: 256, k: 256, l0_k: 64}
  - {m: 256, n: 128, k: 256, l0_k: 64}
# What `verify` and the example's run.sh cover.
test: {ranks: [2, 3, 4]}
