"""Build an operator, run its cases on a backend and compare with NumPy."""
