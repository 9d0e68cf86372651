"""Prints an operator's maths as Ascend C and as NumPy."""
