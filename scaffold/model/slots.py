"""What a generated kernel that computes first keeps in the symmetric buffer. With any tile and interval, it fits."""

from __future__ import annotations

from scaffold.model.index import Index, index
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import LONGEST_INTERVAL

STAGES = 3
"""The one that the peers read, and two for the rounds that the cube cores may be ahead by."""
_SLOTS = index("cores * min(interval, longest)", longest=LONGEST_INTERVAL)
"""The tiles of a round."""


def stages_sums(op: Operator) -> bool:
    """Whether sums may wait in slots of their own, for the peers or for an epilogue on tiles."""
    epilogue = op.vector_pass("Epilogue")
    return op.pattern.shares_sums or bool(op.pattern.reduces and epilogue and not epilogue.by_rows)


def used_bytes(op: Operator) -> Index:
    """With experts, the token counts come first."""
    element = op.staged_size * (1 + stages_sums(op)) + 4 * bool(op.dequant_to)
    formula = "stages * slots * m0 * n0 * element" + " + ceil_div(experts + 1, 128) * 512" * op.pattern.grouped
    return index(formula, stages=STAGES, slots=_SLOTS, element=element)


def required_bytes(op: Operator) -> Index:
    """What must fit in the symmetric buffer: two stages of any length, as in upstream's kernels."""
    element = op.staged_size + 4 * bool(op.dequant_to)
    return index("2 * cores * interval * m0 * n0 * element", element=element)


def rounds(op: Operator) -> Index:
    return index("ceil_div(work, slots)", work=op.pattern.work, slots=_SLOTS)
