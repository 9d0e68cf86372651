"""How far a result may be from NumPy's, for data from `fills`.

The maths of a prologue or an epilogue gives each element a range of its own. A plain product has none, and gets
|error| <= t x max(1, |expected|).
"""

from __future__ import annotations

from scaffold.model.dtypes import BF16, FP16, DType
from scaffold.model.lazy import np
from scaffold.model.maths.bounds import Bounded, stored, usual_size
from scaffold.model.operator import Operator
from scaffold.model.tensors import Tensor

ROUNDOFF = {FP16: 2.0**-11, BF16: 2.0**-8}


def roundings(operator: Operator, ranks: int) -> int:
    """How often a value as large as the output may be rounded to its type. An ordered sum is rounded at its end."""
    return ranks if operator.pattern.reduces and not operator.ordered else 1


def tolerance(operator: Operator, dtype: DType, ranks: int) -> float:
    """The t in the formula above.

    A lone product is rounded once. A sum and an epilogue can cancel: the rounding of a value of 4 to 8 then shows in
    a result near zero.
    """
    if operator.tolerance is not None:
        return operator.tolerance
    if operator.pattern.combines:  # Two products and SwiGLU are rounded on the way, and their errors add up in a sum.
        return 16 * ROUNDOFF[operator.output_dtype(dtype)]
    cancels = operator.pattern.reduces or operator.maths.programs or operator.reference
    if not (cancels or operator.pattern.multiplies):  # Nothing is rounded.
        return 0.0
    return (8 + roundings(operator, ranks) if cancels else 2) * ROUNDOFF[operator.output_dtype(dtype)]


def accepted(
    operator: Operator, tensor: Tensor, expected: Bounded, dtype: DType, ranks: int, *, exact: bool, strict: bool
) -> Bounded:
    """What an output may hold. `strict` is for code and hardware that are known to round as the generated code says."""
    if operator.is_exact(tensor) or (exact and np.array_equal(expected.low, expected.high)):
        return stored(expected, operator.dtype_of(tensor, dtype).name)
    has_range = operator.vector_passes or operator.reference or not operator.pattern.multiplies
    if operator.tolerance is None and has_range and (strict or operator.is_integer(tensor)):
        return expected
    # The floor is lower for a result that is small throughout, such as a softmax.
    floor = 1.0 if operator.has_plain_steps_only else min(1.0, 2 * usual_size(expected.value))
    usual = Bounded(expected.value).widened(
        tolerance(operator, dtype, ranks) * np.maximum(floor, np.abs(expected.value))
    )
    if operator.tolerance is not None or not has_range:
        return usual.unknown_where(np.isnan(expected.low))
    return Bounded(expected.value, np.minimum(expected.low, usual.low), np.maximum(expected.high, usual.high))
