"""Lint rules over a whole tree's wiring."""

from scaffold.check.findings import RULES, Finding
from scaffold.check.run import check_operator, check_tree

__all__ = ["RULES", "Finding", "check_operator", "check_tree"]
