# The GEMM of PTO's guide. The planner arrives at the guide's tiling from the shape and the cores alone.
name: pto_gemm_basic
pattern: pto_gemm
shape: {m: 512, k: 2048, n: 1536}
cores: 24
