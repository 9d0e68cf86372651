"""A case's data: what the operator promises, its input files, and the comparison of its outputs."""
