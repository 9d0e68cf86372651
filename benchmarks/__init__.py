"""Measurements of whole processes. Run a module with `python -m benchmarks.NAME`."""
