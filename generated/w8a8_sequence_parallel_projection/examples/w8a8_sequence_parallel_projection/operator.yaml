# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# In snake_case, at most 48 characters: the folder, the build target and the stem of every other name.
name: w8a8_sequence_parallel_projection
# The short name that the harness's run.sh takes.
abbr: w8a8sp
# One line about the operator, for its README.
description: A W8A8 down projection whose result is scattered along the sequence.
# What is fused.
pattern: matmul_reduce_scatter
# Types of A and B: fp16, bf16 or both, or else one quantised type. The example runs the first.
dtypes: [int8]
# With quantised inputs, the type of the result. Default: fp16.
output_dtype: bf16
# Layouts of A and B to compile: n is row-major, t column-major. The example runs the first.
transposes: [nt, nn]
# Steps on the result, in order, computed in fp32. int8 inputs need dequant first.
epilogue: [dequant, bias]
# Tile configurations, each compiled separately. With comm, the example runs only the first.
tiles:
  - {m: 128, n: 256, k: 512, l0_k: 128}
# The version of this file's format.
version: 1
# The NPU architecture.
arch: atlas_a2
# What `verify` and the example's run.sh cover.
test: {ranks: [2, 3, 4]}
