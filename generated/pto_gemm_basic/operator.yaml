# yaml-language-server: $schema=out/operator.schema.json
# `coc-scaffold schema --save` writes that file. After a change here, run `coc-scaffold sync`.
# The GEMM of PTO's guide. The planner arrives at the guide's tiling from the shape and the cores alone.
name: pto_gemm_basic
# pto_gemm is a GEMM on one NPU, in a project of its own.
pattern: pto_gemm
# The fixed sizes {m, k, n}: A is m x k and B is k x n.
shape: {m: 512, k: 2048, n: 1536}
# The largest number of cube cores that the kernel uses.
cores: 24
# The version of this file's format.
version: 1
# The type of A and B: fp16, bf16 or int8.
dtypes: [fp16]
# The layouts of A and B. ND is row-major. DN is column-major: you pass the transposed matrix.
layouts: {a: ND, b: DN}
# The steps that run on the result: bias, relu, or both in that order.
epilogue: []
