"""NumPy's answer to a value graph, with the range in which a correct kernel's answer must lie."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from scaffold.model.maths.bounds import Bounded
from scaffold.model.maths.functions import COMPARISON_UFUNCS, FUNCTIONS
from scaffold.model.maths.graph import Op, Program, Value

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def apply(value: Value, args: Sequence[Any]) -> Bounded:
    """One operation. A constant among `args` is a plain float."""
    with np.errstate(all="ignore"):
        if value.op is Op.ARITHMETIC:
            return Bounded.of(_ARITHMETIC[value.name](*args))
        if value.comparison:
            args = [args[0], getattr(np, COMPARISON_UFUNCS[value.comparison]), *args[1:]]
        return FUNCTIONS[value.name].reference(*args)


def evaluate(
    program: Program, x: Bounded, given: Mapping[str, Any], custom: Callable[[Bounded], Bounded]
) -> dict[str, Bounded]:
    """The last x, and each output. `given` has the scalars, and the tensors in shapes that broadcast against x."""
    roots = {"x": program.result, **program.outputs}
    values = program.values
    uses = Counter([*roots.values(), *(arg for value in values for arg in value.args)])
    known: dict[Value, Any] = {}
    for value in values:
        if value.op is Op.CONSTANT:
            known[value] = float(value.name)
        elif not value.args:
            known[value] = x if value.op is Op.SOURCE else Bounded(given[value.name])
        else:
            args = [known[arg] for arg in value.args]
            known[value] = custom(*args) if value.name == "custom" else apply(value, args)
        uses.subtract(value.args)
        for finished in {arg for arg in value.args if not uses[arg]}:
            del known[finished]
    return {name: known[value] for name, value in roots.items()}
