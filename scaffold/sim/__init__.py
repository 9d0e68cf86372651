"""The CPU simulator: its C++ sources, and the toolchain that builds programs against them."""
