"""The keys of a pto_gemm spec, and what `explain` says of one."""
