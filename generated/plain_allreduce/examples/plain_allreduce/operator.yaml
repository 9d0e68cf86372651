# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# The least that a spec can say: matmul_allreduce on Atlas A2, in fp16 and bf16, with every transpose and both tiles.
name: plain_allreduce
# The short name that selects the operator in tests/dynamic_tiling/scripts/run.sh.
abbr: plainar
# The version of this file's format.
version: 1
# Which computation and which communication the kernel fuses.
pattern: matmul_allreduce
# The NPU architecture.
arch: atlas_a2
# The types of A and B: fp16, bf16, both of these, or one quantised type. The example uses the first.
dtypes: [fp16, bf16]
# The steps and statements that run on the result, in order, in fp32. int8 and int4 inputs need dequant first.
epilogue: []
# The tile sizes. Each is compiled separately. If the spec has comm, the example uses only the first.
tiles:
  - {m: 128, n: 256, k: 256, l0_k: 64}
  - {m: 256, n: 128, k: 256, l0_k: 64}
# The layouts of A and B to compile: n is row-major and t is column-major. The example uses the first.
transposes: [nn, nt, tn, tt]
# What `verify` and the example's run.sh test.
test: {ranks: [2, 3, 4]}
