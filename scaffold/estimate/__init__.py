"""Estimates how long a kernel takes on an NPU."""
