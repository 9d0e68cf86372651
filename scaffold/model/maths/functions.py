"""The functions of the language. To add one, write it in NumPy here, under a line that says how a core computes it.

Generated data scripts carry the NumPy text, so it uses nothing but NumPy and bounds.py.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from scaffold.model.lazy import np
from scaffold.model.maths.bounds import ULP, Bounded, elementwise

NumpyFunction = Callable[..., Bounded]


class Kind(Enum):
    MAP = "map"
    SELECT = "select"
    REDUCE = "reduce"
    SPLIT = "split"


class Function(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    doc: str
    reference: NumpyFunction
    kind: Kind = Kind.MAP
    instruction: str = ""
    """The Ascend C instruction that computes it. For a reduction, the one that joins two values."""
    formula: str = ""
    """With no instruction: the function in the language itself. A reduction's uses its `total` and `width`."""
    positive: bool = False
    """Whether it needs a positive argument, so that a tensor which goes straight into it gets such test data."""
    public: bool = True

    @property
    def signature(self) -> str:
        return "where(a < b, c, d)" if self.kind is Kind.SELECT else f"{self.name}({', '.join(self.parameters)})"


FUNCTIONS: dict[str, Function] = {}
COMPARISON_UFUNCS = {
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "==": "equal",
    "!=": "not_equal",
}


def function(signature: str, doc: str, **how: Any) -> Callable[[NumpyFunction], NumpyFunction]:
    def register(reference: NumpyFunction) -> NumpyFunction:
        name, _, parameters = signature.removesuffix(")").partition("(")
        FUNCTIONS[name] = Function(name, tuple(parameters.split(", ")), doc, reference, **how)
        return reference

    return register


@function("exp(x)", "e to the power of x", instruction="Exp")
@elementwise(relative=4 * ULP, absolute=1e-37)
def exp(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(x))


@function("log(x)", "The natural logarithm", instruction="Ln", positive=True)
@elementwise(relative=4 * ULP, absolute=2 * ULP)
def log(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(x))


@function("sqrt(x)", "The square root", instruction="Sqrt", positive=True)
@elementwise(relative=2 * ULP)
def sqrt(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(x))


# The Rsqrt instruction is only a coarse approximation on Atlas A2.
@function("rsqrt(x)", "1 / sqrt(x)", formula="1 / sqrt(x)", positive=True)
@elementwise(relative=4 * ULP)
def rsqrt(x: np.ndarray) -> np.ndarray:
    return np.asarray(1 / np.sqrt(x))


@function("abs(x)", "The absolute value", instruction="Abs")
@elementwise(turns=[0.0])
def absolute(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(x))


@function("tanh(x)", "The hyperbolic tangent, to within about 5e-7", formula="1 - 2 / (exp(x * 2) + 1)")
@elementwise(absolute=4 * ULP)
def tanh(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.tanh(x))


@function("sigmoid(x)", "1 / (1 + exp(-x))", formula="1 / (exp(x * -1) + 1)")
@elementwise(relative=8 * ULP, absolute=1e-37)
def sigmoid(x: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-x)))


@function("relu(x)", "max(x, 0)", formula="max(x, 0)")
@elementwise()
def relu(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(x, 0))


@function(
    "gelu(x)",
    "GELU, in its tanh approximation",
    formula="x / (exp((x * x * (-1.5957691 * 0.044715) + -1.5957691) * x) + 1)",
)
@elementwise(relative=16 * ULP, absolute=4 * ULP, turns=[-0.75246])
def gelu(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x))))


@function("silu(x)", "x * sigmoid(x)", formula="x / (exp(x * -1) + 1)")
@elementwise(relative=8 * ULP, absolute=8 * ULP, turns=[-1.27846])
def silu(x: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 * x * (1 + np.tanh(0.5 * x)))


@function("round(x)", "The nearest whole number; a tie goes to the even one", instruction="Cast")
@elementwise()
def nearest(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.rint(x))


@function("min(a, b)", "The smaller of the two", instruction="Min")
@elementwise()
def minimum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(a, b))


@function("max(a, b)", "The larger of the two", instruction="Max")
@elementwise()
def maximum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(a, b))


@function("clip(x, low, high)", "min(max(x, low), high)", formula="min(max(x, low), high)")
@elementwise()
def clip(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.asarray(np.minimum(np.maximum(x, low), high))


@function("where(condition, c, d)", "c where the comparison holds, else d. Any of < <= > >= == !=", kind=Kind.SELECT)
def where(a: Any, compare: np.ufunc, b: Any, c: Any, d: Any) -> Bounded:
    a, b, c, d = map(Bounded.of, (a, b, c, d))
    holds = compare(a.value, b.value)
    # Where the ranges of a and b meet, the kernel may choose either way.
    sure = (a.high < b.low) | (a.low > b.high) | ((a.low == a.high) & (b.low == b.high))
    low = np.where(sure, np.where(holds, c.low, d.low), np.minimum(c.low, d.low))
    high = np.where(sure, np.where(holds, c.high, d.high), np.maximum(c.high, d.high))
    return Bounded(np.where(holds, c.value, d.value), low, high)


@function("row_sum(x)", "The sum of each row", kind=Kind.REDUCE, instruction="Add", formula="total")
def row_sum(x: Bounded) -> Bounded:
    total = x.each(lambda values: values.sum(axis=-1, keepdims=True, dtype=np.float64))
    size = np.maximum(np.abs(x.low), np.abs(x.high)).sum(axis=-1, keepdims=True)
    additions = x.value.shape[-1] / 64 + 8  # A core adds in 64 lanes, and then adds the lanes.
    return total.widened(additions * ULP / 2 * size)


@function("row_mean(x)", "The mean of each row", kind=Kind.REDUCE, instruction="Add", formula="total / width")
def row_mean(x: Bounded) -> Bounded:
    return row_sum(x) / Bounded(x.value.shape[-1])


@function("row_max(x)", "The largest value of each row", kind=Kind.REDUCE, instruction="Max", formula="total")
def row_max(x: Bounded) -> Bounded:
    return x.each(lambda values: values.max(axis=-1, keepdims=True))


@function("first_half(x)", "The first half of each row", kind=Kind.SPLIT)
def first_half(x: Bounded) -> Bounded:
    return x.each(lambda values: np.split(values, 2, axis=-1)[0])


@function("second_half(x)", "The second half of each row", kind=Kind.SPLIT)
def second_half(x: Bounded) -> Bounded:
    return x.each(lambda values: np.split(values, 2, axis=-1)[1])


@function("custom(x)", "The user's own function", instruction="Custom", public=False)
def own_function(x: Bounded, custom: Callable[[np.ndarray], np.ndarray], roundoff: float) -> Bounded:
    """Nothing says how closely the kernel's function follows NumPy's, so it may be off by several roundings."""
    return elementwise(relative=4 * roundoff)(custom)(x).widened(4 * roundoff)
