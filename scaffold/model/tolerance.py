"""How far a result may be from NumPy's: |error| <= tolerance x max(1, |expected|), for data from `fills`."""

from scaffold.model.dtypes import BF16, FP16, DType
from scaffold.model.operator import Operator

_ROUNDOFF = {FP16: 2.0**-11, BF16: 2.0**-8}


def terms(operator: Operator, ranks: int) -> int:
    """How many ranks' products add up to one output."""
    return ranks if operator.pattern.reduces else 1


def is_exact(operator: Operator) -> bool:
    """Whether small-integer inputs must give exactly the expected values, once those are rounded to the output type."""
    return all(step.exact for step in operator.steps)


def tolerance(operator: Operator, dtype: DType, ranks: int) -> float:
    """For D. Other outputs are copies, and must match exactly.

    A lone product is rounded once. A sum is rounded at every rank, and it and an epilogue can cancel: the rounding of
    a value of 4 to 8 then shows in a result near zero.
    """
    if operator.tolerance is not None:
        return operator.tolerance
    roundings = 8 + terms(operator, ranks) if operator.pattern.reduces or operator.steps else 2
    return roundings * _ROUNDOFF[operator.output_dtype(dtype)]
