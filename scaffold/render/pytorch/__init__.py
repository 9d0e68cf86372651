"""An operator's PyTorch binding, and the test of it."""
