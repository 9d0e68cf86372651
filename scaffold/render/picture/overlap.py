"""The order in which an operator's stages take each round. It says nothing about how long they take."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.operator import Operator
from scaffold.render.listing import collective_of, dequant_titles, epilogue_titles, prologue_titles
from scaffold.render.picture.flow import matmul_title

ROUNDS = 4
"""How many are drawn."""
CUBE, VECTOR, LINKS = "cube", "vector", "links"


class Lane(NamedTuple):
    titles: list[str]
    unit: str
    """What it keeps busy. The vector cores also drive the links."""
    once: bool = False
    """Whether it runs once for the whole launch, and not in every round."""


def lanes(op: Operator) -> list[tuple[int, Lane]]:
    """Each lane with the column in which it starts. A lane takes a round after the lane above has finished it."""
    placed, column = [], 0
    for lane in (each for each in _in_order(op) if each.titles):
        if lane.once and op.pattern.combines and column > 1:
            column += ROUNDS - 1  # A token's sum needs every round.
        placed.append((column, lane))
        column += 1
    return placed


def _in_order(op: Operator) -> list[Lane]:
    pattern, collective = op.pattern, collective_of(op)
    dequant, epilogue = dequant_titles(op)[:1], epilogue_titles(op)
    prologue = Lane(prologue_titles(op), VECTOR, once=bool(pattern.top_k))
    exchange, product = Lane([collective], LINKS), Lane([matmul_title(op)], CUBE)
    if not pattern.multiplies:
        return [Lane(prologue.titles or ["Copy"], VECTOR), exchange, Lane([*dequant, *epilogue], VECTOR)]
    conversion = Lane(["AntiQuant"] * op.converts_b, VECTOR, once=True)
    if pattern.combines:
        activation = Lane([*dequant, "SwiGLU", *["Quant"] * bool(dequant)], VECTOR)
        first, second = (Lane([f"{matmul_title(op)} ({weight})"], CUBE) for weight in ("w1", "w2"))
        combine = Lane(["Combine", *epilogue], VECTOR, once=True)
        return [prologue, exchange, first, activation, second, Lane(dequant, VECTOR), exchange, combine]
    if not pattern.pipeline.computes_first:
        return [prologue, exchange, conversion, product, Lane([*dequant, *epilogue], VECTOR)]
    # One step of the vector cores dequantises a round and exchanges it. Only maths on whole rows waits for the next.
    last_pass = op.vector_pass("Epilogue")
    with_exchange, later = ([], epilogue) if last_pass and last_pass.by_rows else (epilogue, [])
    return [conversion, prologue, product, Lane([*dequant, collective, *with_exchange], LINKS), Lane(later, VECTOR)]
