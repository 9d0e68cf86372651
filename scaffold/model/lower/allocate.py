"""Gives each value a buffer in UB. A buffer is used again as soon as its value has been read for the last time.

Loads and stores have buffers of their own, so that they overlap with computing. x stays in `value` wherever it can,
which is what a hand edit between two statements counts on.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from scaffold.model.dtypes import FP32, UINT8, DType
from scaffold.model.lower.instructions import ROUND, Node, constant
from scaffold.model.lower.plan import (
    RESULT,
    SOURCE,
    Buffer,
    Instruction,
    Operand,
    Phase,
    Port,
    Section,
    Shape,
    Transfer,
)
from scaffold.model.lower.schedule import Stage

_SHARED_NAMES = {
    Shape.FULL: "scratch",
    Shape.COLUMN: "column_scratch",
    Shape.ROW: "row_scratch",
    Shape.BLOCKS: "row_blocks",
    Shape.LANES: "row_lanes",
    Shape.BITS: "choices",
    Shape.TEMPORARY: "temporary",
}


def allocate_buffers(stages: Sequence[Stage], ports: Sequence[Port]) -> tuple[tuple[Phase, ...], tuple[Buffer, ...]]:
    allocator = _Allocator(stages, ports)
    phases = tuple(map(allocator.phase, stages))
    return phases, tuple(sorted(allocator.order, key=allocator.order.__getitem__))


class _Allocator:
    def __init__(self, stages: Sequence[Stage], ports: Sequence[Port]) -> None:
        self.order: dict[Buffer, int] = {}
        """The source's buffers and the result's come first, then the shared ones, then those of the other tensors."""
        self._ranks = {port: {SOURCE: -3, RESULT: -2}.get(port.name, number) for number, port in enumerate(ports)}
        self._later_uses = Counter(arg for stage in stages for arg in _from_outside(stage))
        self._uses: Counter[Node] = Counter()
        self._homes: dict[Node, Operand] = {}
        self._busy: set[Buffer] = set()
        self._loaded: set[Buffer] = set()
        self._of_x: list[Buffer] = []
        self._loads: list[Node] = []

    def phase(self, stage: Stage) -> Phase:
        outside = _from_outside(stage)
        self._uses = Counter(arg for node in stage.nodes for arg in node.args)
        self._loads = sorted((n for n in stage.nodes if n.opcode == "load"), key=self._load_order)
        # A sweep runs again and again, so what it reads from outside has to last until it ends.
        pinned = outside if stage.halvings is not None else set()
        self._later_uses.subtract(outside - pinned)
        self._uses.update({node: 1 for node in {*stage.nodes, *outside} if node in pinned or self._is_kept(node)})

        for node in self._loads:
            self._settle(node, self._own_buffer(node))
        self._loaded = {self._homes[node].buffer for node in self._loads}
        nodes = [node for node in stage.nodes if node.opcode not in ("load", "store")]
        sections = [
            Section(group[0].statement, tuple(each for node in group for each in self._instructions(node)))
            for group in (list(group) for _, group in groupby(nodes, key=lambda node: max(node.place[0], -1)))
        ]
        rounding = sections.pop().instructions if nodes[-1].place[0] == ROUND else ()
        readers = [n for n, each in enumerate(sections) if any(i.reads & self._loaded for i in each.instructions)]
        if readers and not any(each.reads & self._loaded for each in rounding):
            sections[readers[-1]] = sections[readers[-1]]._replace(frees_inputs=True)
        loads = tuple(self._transfer(node, node) for node in self._loads)
        stores = tuple(self._transfer(node, node.args[0]) for node in stage.nodes if node.opcode == "store")

        self._later_uses.subtract(pinned)
        self._busy = {home.buffer for node, home in self._homes.items() if self._is_kept(node)}
        return Phase(stage.halvings, loads, tuple(sections), rounding, stores)

    def _is_kept(self, node: Node) -> bool:
        return self._later_uses[node] > 0

    def _load_order(self, node: Node) -> tuple[int, object]:
        assert node.port
        return self._ranks[node.port], node.offset

    def _transfer(self, node: Node, value: Node) -> Transfer:
        assert node.port
        return Transfer(node.port, self._homes[value].buffer, node.offset)

    def _instructions(self, node: Node) -> list[Instruction]:
        sources = tuple(self._homes[each] if isinstance(each, Node) else each for each in node.sources)
        self._uses.subtract(node.args)
        dying = [self._homes[arg].buffer for arg in node.args if not self._uses[arg]]
        buffer = self._own_buffer(node) if node.port else self._buffer_for(node, dying)
        self._busy -= set(dying)
        target = self._settle(node, buffer)
        if node.opcode != "Custom":
            return [Instruction(node.opcode, target, sources, node.visits, node.mode)]
        # The user's function works in place, and gets two buffers to use as it likes.
        spare = (self._shared(Shape.FULL, FP32), self._shared(Shape.TEMPORARY, UINT8))
        copy = [] if buffer in dying else [Instruction("Muls", target, (*sources, constant(1.0)), node.visits)]
        return [*copy, Instruction("Custom", target, (target,), node.visits, clobbers=spare)]

    def _settle(self, node: Node, buffer: Buffer) -> Operand:
        self._busy.add(buffer)
        self._homes[node] = Operand(buffer, "" if buffer in self._of_x else node.name)
        return self._homes[node]

    def _buffer_for(self, node: Node, dying: list[Buffer]) -> Buffer:
        if node.opcode in ("Accumulate", "WholeColumns"):
            return self._homes[node.args[0]].buffer
        fitting = [each for each in dying if (each.shape, each.dtype) == (node.shape, node.dtype)]
        choices = [each for each in fitting if each not in self._loaded and each not in self._of_x]
        if node.shape is Shape.FULL and (node.statement is None or node.statement.name == "x"):
            free = [each for each in self._of_x if each not in self._busy and node.dtype == FP32]
            choices = [each for each in self._of_x if each in fitting] + free + choices
        return choices[0] if choices else self._shared(node.shape, node.dtype)

    def _shared(self, shape: Shape, dtype: DType | None) -> Buffer:
        name, number = _SHARED_NAMES[shape] + "_half" * (dtype not in (FP32, UINT8)), 1
        while (buffer := Buffer(name + _suffix(number), shape, dtype)) in self._busy:
            number += 1
        self.order.setdefault(buffer, -1)
        return buffer

    def _own_buffer(self, node: Node) -> Buffer:
        """One for each tensor, and for each further part of its rows that one sweep reads."""
        port = node.port
        assert port
        parts = [each.offset for each in self._loads if each.port == port]
        number = _suffix(parts.index(node.offset) + 1 if parts else 1)
        state = "rounded" if port.is_output else "loaded" if node.opcode == "load" and port.dtype != FP32 else ""
        if port.name in (SOURCE, RESULT):
            buffer = Buffer((state or "value") + number, node.shape, node.dtype)
            self._of_x += [buffer] * (not state and buffer not in self._of_x)
        else:
            name = f"{port.name.partition('_')[0]}_blocks" if node.opcode == "Brcb" else f"{port.name}{number}_{state}"
            buffer = Buffer(name.rstrip("_"), node.shape, node.dtype, port.name)
        self.order.setdefault(buffer, self._ranks[port])
        return buffer


def _from_outside(stage: Stage) -> set[Node]:
    return {arg for node in stage.nodes for arg in node.args} - set(stage.nodes)


def _suffix(number: int) -> str:
    return str(number) if number > 1 else ""
