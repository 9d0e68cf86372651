"""What `verify` checks beside the kernel: the tiling check, the data script and the PyTorch binding."""
