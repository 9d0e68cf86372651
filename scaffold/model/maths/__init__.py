"""The language of a spec's prologue and epilogue: its functions and steps, its value graph, and NumPy's answer."""
