# yaml-language-server: $schema=../../out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# The operator's name, in snake_case, of at most 48 characters. The other names are derived from it.
name: ascend950_gather_projection
# The short name that selects the operator in tests/dynamic_tiling/scripts/run.sh.
abbr: a5gproj
# One line that describes the operator in its README.
description: A gated MLP's W8A8 gate projection under sequence parallelism, on Ascend950.
# Which computation and which communication the kernel fuses.
pattern: allgather_matmul
# The NPU architecture.
arch: ascend950
# The types of A and B: fp16, bf16, both of these, or one quantised type. The example uses the first.
dtypes: [int8]
# The type of the result, if the inputs are quantised. Default: fp16.
output_dtype: bf16
# The layouts of A and B to compile: n is row-major and t is column-major. The example uses the first.
transposes: [nt]
# The steps and statements that run on the result, in order, in fp32. int8 and int4 inputs need dequant first.
epilogue: [dequant, silu]
# The version of this file's format.
version: 1
# The tile sizes. Each is compiled separately. If the spec has comm, the example uses only the first.
tiles:
  - {m: 128, n: 256, k: 512, l0_k: 128}
  - {m: 256, n: 128, k: 512, l0_k: 128}
# What `verify` and the example's run.sh test.
test: {ranks: [2, 3, 4]}
