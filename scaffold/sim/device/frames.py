"""How much of the stack a function's variables take. Those of blocks that do not overlap share their room."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scaffold.errors import Location
from scaffold.sim.device.code import Code
from scaffold.sim.device.ir import VALUE, IrInstruction

_SMALL_BYTES = 64
"""A variable of up to this size counts for its whole function, which saves looking for its block."""
_REGISTER = re.compile(r'%"struct\.AscendC::Reg::')
"""On the device these are registers. In the simulator they are large variables."""


class Variable(NamedTuple):
    size: int
    where: Location | None
    life: range
    """The indices of the instructions during which it exists."""


def local_variables(code: Code, instructions: Sequence[IrInstruction]) -> list[Variable]:
    uses: dict[str, list[int]] = {}
    for index, (text, where) in enumerate(instructions):
        for value in VALUE.findall(text) if where else ():
            uses.setdefault(value, []).append(index)
    variables = []
    for text, _ in instructions:
        value, is_variable, type_text = text.strip().partition(" = alloca ")
        if not is_variable or _REGISTER.search(type_text):
            continue
        size, life = code.module.size_of(type_text), range(len(instructions))
        # The first use is the declaration, since every variable starts as zero.
        where = instructions[uses[value][0]].where if value in uses else None
        if where and size > _SMALL_BYTES:
            lines = code.lines_in_scope(re.sub(r"^%|\d+$", "", value), where)
            inside = [i for i, (_, at) in enumerate(instructions) if at and at.file == where.file and at.line in lines]
            life = range(uses[value][0], max([uses[value][-1], *inside]) + 1)
        variables.append(Variable(size, where, life))
    return variables
