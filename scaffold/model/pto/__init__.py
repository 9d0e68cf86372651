"""A PTO GEMM, and the planner of its tiling."""
