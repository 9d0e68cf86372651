"""What a generated kernel that computes first keeps in the symmetric buffer. With any tile and interval, it fits."""

from __future__ import annotations

from scaffold.model.index import Index, index
from scaffold.model.operator import Operator

STAGES = 3
"""The one that the peers read, and two for the rounds that the cube cores may be ahead by."""


def stages_sums(op: Operator) -> bool:
    """Whether sums may wait in slots of their own, for the peers or for an epilogue on tiles."""
    epilogue = op.vector_pass("Epilogue")
    return op.pattern.shares_sums or bool(op.pattern.reduces and epilogue and not epilogue.by_rows)


def used_bytes(op: Operator) -> Index:
    """With experts, the token counts come first."""
    element = op.staged_size * (1 + stages_sums(op)) + 4 * bool(op.dequant_to)
    formula = "stages * slots * m0 * n0 * element" + " + ceil_div(experts + 1, 128) * 512" * op.pattern.grouped
    return index(formula, stages=STAGES, slots=op.pattern.pipeline.per_round, element=element)
