"""Lint rules over a whole tree's wiring."""
