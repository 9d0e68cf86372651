"""Orders the instructions. A row may be wider than UB, so a pass over rows sweeps along them once for each reduction
that has to wait for another, and once more to store. A sweep computes its elements afresh; only rows' values are kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scaffold.model.lower.instructions import Node
from scaffold.model.lower.plan import Shape
from scaffold.model.maths.graph import in_order


class Stage(NamedTuple):
    """A phase before it has buffers."""

    halvings: int | None
    nodes: list[Node]


def in_one_sweep(stores: Sequence[Node]) -> list[Stage]:
    return [Stage(0, _sorted(in_order(stores)))]


def in_sweeps(stores: Sequence[Node]) -> list[Stage]:
    nodes = in_order(stores)
    waits: dict[Node, int] = {}
    """How many sweeps must have ended before a node can run."""
    for node in nodes:
        waits[node] = max((waits[each] for each in node.args), default=0) + (node.opcode == "Total")
    for node in nodes:
        if node.opcode == "Duplicate" and node.shape is Shape.ROW:  # It would only hold a buffer for longer.
            waits[node] = min(waits[user] for user in nodes if node in user.args)
    kept = [node for node in nodes if node.visits in (Shape.ROW, Shape.BLOCKS, Shape.LANES)]
    kept = [node for node in kept if node.opcode != "Accumulate"]
    ends: dict[tuple[int, int], list[Node]] = {}
    last = max(waits.values())
    for node in nodes:
        if node.opcode == "Accumulate" or (node.opcode == "store" and node.shape is Shape.FULL):
            ends.setdefault((last if node.opcode == "store" else waits[node], node.halvings), []).append(node)

    stages, pending = [], [node for node in kept if node.shape is not Shape.LANES]
    for (sweeps_before, halvings), roots in sorted(ends.items()):
        # A row's outputs are stored together, once the last of them is known.
        ready = [
            node for node in pending if waits[node] <= sweeps_before and (sweeps_before == last or not _ends(node))
        ]
        pending = [node for node in pending if node not in ready]
        lanes = [root.args[0] for root in roots if root.opcode == "Accumulate"]
        stages += [Stage(None, _sorted([*ready, *lanes])), Stage(halvings, _sorted(in_order(roots, known=kept)))]
    stages.append(Stage(None, _sorted(pending)))  # For a pass that stores only a value for each row.
    return [stage for stage in stages if stage.nodes]


def _ends(node: Node) -> bool:
    """Whether it rounds or stores an output."""
    return node.statement is None and node.place[0] > 0


def _sorted(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.place)
