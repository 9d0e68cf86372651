"""Places barriers. Vector instructions overlap, so one waits only if an unfinished one uses a buffer that it writes, or
writes a buffer that it uses.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scaffold.model.lower.plan import Buffer, Instruction, Phase

_STARTS_WITH_A_BARRIER = ("Accumulate",)


class _Running(NamedTuple):
    instruction: Instruction
    ends_before_loads: bool
    """The flag that frees the inputs comes after it, so it has ended when the next inputs arrive."""


def place_barriers(phases: Sequence[Phase], by_rows: bool) -> tuple[Phase, ...]:
    placed = [_within(phase, repeats=not by_rows or phase.halvings is not None) for phase in phases]
    running: list[_Running] = []
    for _ in range(2):  # The first phase follows the last, on the next rows.
        for number, phase in enumerate(placed):
            if not (phase.carried or phase.waits_for):
                placed[number] = phase._replace(waits_for=_conflict(_after_loads(running, phase), _head(phase)))
            waits = placed[number].waits_for or phase.carried or len(_head(phase)) < len(phase.instructions)
            earlier = [] if waits else _after_loads(running, phase)
            running = [each._replace(ends_before_loads=each[1] or bool(phase.loads)) for each in earlier] + _tail(phase)
    return tuple(placed)


def _within(phase: Phase, repeats: bool) -> Phase:
    running: list[_Running] = []

    def placed(instruction: Instruction) -> Instruction:
        waits = _conflict(running, [instruction]) is not None
        if waits or instruction.opcode in _STARTS_WITH_A_BARRIER:
            running.clear()
        running.append(_Running(instruction, False))
        return instruction._replace(barrier=waits and instruction.opcode not in _STARTS_WITH_A_BARRIER)

    sections = tuple(each._replace(instructions=tuple(map(placed, each.instructions))) for each in phase.sections)
    phase = phase._replace(sections=sections, rounding=tuple(map(placed, phase.rounding)))
    return phase._replace(carried=_conflict(_after_loads(_tail(phase), phase), _head(phase))) if repeats else phase


def _barriers(phase: Phase) -> list[int]:
    return [n for n, each in enumerate(phase.instructions) if each.barrier or each.opcode in _STARTS_WITH_A_BARRIER]


def _head(phase: Phase) -> list[Instruction]:
    """What runs before the phase's first barrier."""
    return phase.instructions[: min(_barriers(phase), default=None)]


def _tail(phase: Phase) -> list[_Running]:
    """What may still be running when the phase ends."""
    freeing = [number for number, section in enumerate(phase.sections, 1) if section.frees_inputs]
    before_flag = sum(len(each.instructions) for each in phase.sections[: max(freeing, default=0)])
    if phase.loads and not freeing:
        before_flag = len(phase.instructions)
    running = [_Running(each, number < before_flag) for number, each in enumerate(phase.instructions)]
    return running[max(_barriers(phase), default=0) :]


def _after_loads(running: Iterable[_Running], phase: Phase) -> list[_Running]:
    return [each for each in running if not (phase.loads and each.ends_before_loads)]


def _conflict(running: Sequence[_Running], following: Iterable[Instruction]) -> Buffer | None:
    for later in following:
        for earlier, _ in running:
            if shared := (later.writes & (earlier.reads | earlier.writes)) | (later.reads & earlier.writes):
                return min(shared, key=lambda buffer: buffer.name)
    return None
