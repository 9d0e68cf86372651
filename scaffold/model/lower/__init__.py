"""Lowering: from a value graph to what the vector cores do. The passes stand in order in `lower`."""

from __future__ import annotations

from collections.abc import Sequence

from scaffold.model.lower.allocate import allocate_buffers
from scaffold.model.lower.barriers import place_barriers
from scaffold.model.lower.instructions import select_instructions
from scaffold.model.lower.plan import Port, VectorPass
from scaffold.model.lower.schedule import in_one_sweep, in_sweeps
from scaffold.model.maths.graph import Program


def lower(role: str, programs: Sequence[Program], ports: Sequence[Port], by_rows: bool) -> VectorPass:
    """Each program's result is the next one's x. `by_rows` gives the pass whole rows, in place of tiles."""
    stores = select_instructions(programs, ports)
    stages = in_sweeps(stores) if by_rows else in_one_sweep(stores)
    phases, buffers = allocate_buffers(stages, ports)
    return VectorPass(role, by_rows, tuple(programs), tuple(ports), buffers, place_barriers(phases, by_rows))
