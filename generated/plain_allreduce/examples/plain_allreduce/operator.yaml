# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# The least that a spec can say: matmul_allreduce on Atlas A2, in fp16 and bf16, with every transpose and both tiles.
name: plain_allreduce
# The short name that the harness's run.sh takes.
abbr: plainar
# The version of this file's format.
version: 1
# What is fused.
pattern: matmul_allreduce
# The NPU architecture.
arch: atlas_a2
# Types of A and B: fp16, bf16 or both, or else one quantised type. The example runs the first.
dtypes: [fp16, bf16]
# Steps on the result, in order, computed in fp32. int8 inputs need dequant first.
epilogue: []
# Tile configurations, each compiled separately. With comm, the example runs only the first.
tiles:
  - {m: 128, n: 256, k: 256, l0_k: 64}
  - {m: 256, n: 128, k: 256, l0_k: 64}
# Layouts of A and B to compile: n is row-major, t column-major. The example runs the first.
transposes: [nn, nt, tn, tt]
# What `verify` and the example's run.sh cover.
test: {ranks: [2, 3, 4]}
