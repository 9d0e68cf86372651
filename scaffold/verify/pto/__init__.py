"""Verifies a PTO GEMM project, on PTO's own CPU simulator or on an NPU."""
