# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# The operator's name, in snake_case, of at most 48 characters. The other names are derived from it.
name: attention_out_add_rmsnorm
# The short name that selects the operator in tests/dynamic_tiling/scripts/run.sh.
abbr: attnnorm
# One line that describes the operator in its README.
description: Attention's output projection under tensor parallelism, with the skip connection and the next norm.
# Which computation and which communication the kernel fuses.
pattern: matmul_allreduce
# The types of A and B: fp16, bf16, both of these, or one quantised type. The example uses the first.
dtypes: [bf16]
# The float arguments that the operator takes at run time, each with its default value.
scalars: {eps: 1.0e-6}
# The steps and statements that run on the result, in order, in fp32. int8 and int4 inputs need dequant first.
epilogue:
  - h = x + residual[row, column]
  - x = h * rsqrt(row_mean(h * h) + eps) * gamma[column]
# The values of the prologue or the epilogue that the operator outputs in addition to d.
outputs: [h]
# The version of this file's format.
version: 1
# The NPU architecture.
arch: atlas_a2
# The tile sizes. Each is compiled separately. If the spec has comm, the example uses only the first.
tiles:
  - {m: 128, n: 256, k: 256, l0_k: 64}
  - {m: 256, n: 128, k: 256, l0_k: 64}
# The layouts of A and B to compile: n is row-major and t is column-major. The example uses the first.
transposes: [nn, nt, tn, tt]
# What `verify` and the example's run.sh test.
test: {ranks: [2, 3, 4]}
