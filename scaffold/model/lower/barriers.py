"""Places barriers. Vector instructions overlap, so one waits only if an unfinished one uses a buffer that it writes, or
writes a buffer that it uses.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from scaffold.model.lower.plan import Buffer, Instruction, Phase

_STARTS_WITH_A_BARRIER = ("Accumulate",)


def place_barriers(phases: Sequence[Phase], by_rows: bool) -> tuple[Phase, ...]:
    placed = [_within(phase) for phase in phases]
    if not by_rows:
        return tuple(each._replace(carried=_conflict(_tail(each, _freeing(each)), _head(each))) for each in placed)
    # A pass over rows loads a piece while it computes the last, so the flags between those order no vector instruction.
    placed = [
        each if each.halvings is None else each._replace(carried=_conflict(_tail(each), _head(each))) for each in placed
    ]
    running: list[Instruction] = []
    for _ in range(2):  # The first phase follows the last, on the next rows.
        for number, phase in enumerate(placed):
            if not (phase.carried or phase.waits_for):
                placed[number] = phase._replace(waits_for=_conflict(running, _head(phase)))
            waits = placed[number].waits_for or phase.carried or _barriers(phase)
            running = ([] if waits else running) + _tail(phase)
    return tuple(placed)


def _within(phase: Phase) -> Phase:
    running: list[Instruction] = []

    def placed(instruction: Instruction) -> Instruction:
        waits = _conflict(running, [instruction]) is not None
        if waits or instruction.opcode in _STARTS_WITH_A_BARRIER:
            running.clear()
        running.append(instruction)
        return instruction._replace(barrier=waits and instruction.opcode not in _STARTS_WITH_A_BARRIER)

    sections = tuple(each._replace(instructions=tuple(map(placed, each.instructions))) for each in phase.sections)
    return phase._replace(sections=sections, rounding=tuple(map(placed, phase.rounding)))


def _barriers(phase: Phase) -> list[int]:
    return [n for n, each in enumerate(phase.instructions) if each.barrier or each.opcode in _STARTS_WITH_A_BARRIER]


def _head(phase: Phase) -> list[Instruction]:
    """What runs before the phase's first barrier."""
    return phase.instructions[: min(_barriers(phase), default=None)]


def _freeing(phase: Phase) -> int:
    """How many instructions come before the flag that frees the inputs. They have ended when the next inputs arrive."""
    freeing = [number for number, section in enumerate(phase.sections, 1) if section.frees_inputs]
    return (
        sum(len(each.instructions) for each in phase.sections[: max(freeing)]) if freeing else len(phase.instructions)
    )


def _tail(phase: Phase, ended: int = 0) -> list[Instruction]:
    """What may still be running when the phase ends, if its first `ended` instructions are known not to be."""
    return phase.instructions[max([ended, *_barriers(phase)]) :]


def _conflict(running: Sequence[Instruction], following: Iterable[Instruction]) -> Buffer | None:
    for later in following:
        for earlier in running:
            if shared := (later.writes & (earlier.reads | earlier.writes)) | (later.reads & earlier.writes):
                return min(shared, key=lambda buffer: buffer.name)
    return None
