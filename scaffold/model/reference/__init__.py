"""Test data, and the outputs that NumPy says an operator must give for it."""
