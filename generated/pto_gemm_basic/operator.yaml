# yaml-language-server: $schema=out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# The GEMM of PTO's guide. The planner arrives at the guide's tiling from the shape and the cores alone.
name: pto_gemm_basic
# A GEMM on one NPU, as a project of its own.
pattern: pto_gemm
# The fixed sizes {m, k, n}: A is m x k and B is k x n.
shape: {m: 512, k: 2048, n: 1536}
# The most cube cores to use.
cores: 24
# The version of this file's format.
version: 1
# The type of A and B: fp16, bf16 or int8.
dtypes: [fp16]
# ND is row-major. DN is column-major, and is passed as the transposed matrix.
layouts: {a: ND, b: DN}
# Steps on the result: bias, relu, or both in that order.
epilogue: []
