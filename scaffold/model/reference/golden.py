"""The outputs that NumPy says an operator must give, each with the range that its maths allows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from scaffold.model.dtypes import DType
from scaffold.model.lazy import Arrays
from scaffold.model.maths.bounds import Bounded, joined, products, stored
from scaffold.model.maths.evaluate import evaluate
from scaffold.model.maths.functions import own_function
from scaffold.model.maths.graph import Extent, Program
from scaffold.model.operator import Operator
from scaffold.model.patterns.routed import with_tables
from scaffold.model.pipelines import collectives
from scaffold.model.quantisation import shared_scales
from scaffold.model.quantisation.antiquant import OFFSET, SCALE
from scaffold.model.quantisation.mx import with_scales
from scaffold.model.quantisation.scaling import BIAS, TOKEN_SCALE
from scaffold.model.reference.exchange import exchanged, exchanged_scales, mx_quantised
from scaffold.model.reference.ffn import combined
from scaffold.model.reference.quantised import antiquantised, dequantised, quantised_together, summed_as_int8
from scaffold.model.reference.tolerance import ROUNDOFF

Outputs = dict[str, Bounded]
"""One rank's outputs by name. With experts, each has only the rows that the kernel writes: its first ones."""
Custom = Callable[[np.ndarray], np.ndarray]
_ELEMENTS_AT_ONCE = 1 << 16


def widened(inputs: list[Arrays]) -> list[Arrays]:
    """In the types that references compute with: int32 stays, and all else becomes float32."""
    return [{name: v if v.dtype == np.int32 else v.astype(np.float32) for name, v in rank.items()} for rank in inputs]


def expected(
    operator: Operator,
    inputs: list[Arrays],
    dtype: DType,
    exact: bool = False,
    scalars: Mapping[str, float] | None = None,
    custom: Custom | None = None,
) -> list[Outputs]:
    """What the pattern and the spec's maths give. `custom` is the user's NumPy version of the custom step."""
    ranks = with_tables(operator.pattern, widened(inputs))
    if operator.pattern.combines:
        ranks = [{**rank, "b": rank["w1"]} for rank in ranks]
    with np.errstate(all="ignore"):
        outputs = _Reference(operator, dtype, scalars or dict(operator.maths.scalars), custom).run(ranks, exact)
    for output, rank in zip(outputs, ranks, strict=True):
        output |= {name: Bounded(rank[name]) for name in operator.pattern.counts}
    return outputs


class _Reference:
    def __init__(self, operator: Operator, dtype: DType, scalars: Mapping[str, float], custom: Custom | None) -> None:
        self._operator, self._scalars, self._custom = operator, scalars, custom
        self._product_type = operator.output_dtype(dtype)
        self._types = {tensor.name: operator.dtype_of(tensor, dtype).name for tensor in operator.tensors}
        if operator.quantises_a:
            self._types |= {"a": "int8", TOKEN_SCALE: "fp32", "x": "fp32"}

    def run(self, ranks: list[Arrays], exact: bool) -> list[Outputs]:
        operator, pattern, maths = self._operator, self._operator.pattern, self._operator.maths
        if not pattern.multiplies:
            return self._collective(ranks)
        if operator.mx_to:
            ranks = [rank | {"a": with_scales(rank["a"], rank["a_scale"], -1)} for rank in ranks]
            ranks = [rank | {"b": with_scales(rank["b"], rank["b_scale"], -2)} for rank in ranks]
        if not operator.vector_passes:
            results = pattern.reference([{**rank, "lhs": rank["a"], "rhs": rank["b"]} for rank in ranks])
            return [{name: Bounded(result[name]) for name in self._types if name in result} for result in results]

        outputs: list[Outputs] = [{"a": Bounded(rank["a"])} for rank in ranks]
        if operator.shares_scales:
            program = shared_scales.before_quant(operator)
            outputs = quantised_together([self._apply(program, "x", Bounded(each["a"]), each, None) for each in ranks])
            for each in outputs:
                each["a"] = stored(each.pop("x"), "int8")
        elif maths.prologue:
            experts = [pattern.expert_of_a_rows(rank) if pattern.expert_of_a_rows else None for rank in ranks]
            outputs = [
                self._apply(maths.prologue, "a", Bounded(rank["a"]), rank, each)
                for rank, each in zip(ranks, experts, strict=True)
            ]
        prepared = [each.pop("a") for each in outputs]
        made = [{TOKEN_SCALE: each.pop(TOKEN_SCALE)} if operator.quantises_a else {} for each in outputs]
        factors = [{**rank, **self._factors(a, rank | own)} for rank, a, own in zip(ranks, prepared, made, strict=True)]
        kept_as = self._product_type.name if operator.rounds_product else "fp32"
        exact = exact and not (maths.prologue or operator.converts_b)
        if operator.sums_int8:
            multiplied = summed_as_int8(pattern.reference, factors, kept_as, not pattern.shares_sums, exact)
        else:
            multiplied = products(pattern.reference, factors, kept_as, pattern.reduces, exact, operator.ordered)
        if pattern.combines:
            multiplied = combined(multiplied, ranks, self._product_type.name, bool(operator.dequant))
        for output, rank, (x, expert) in zip(outputs, ranks, multiplied, strict=True):
            output |= (
                self._apply(maths.epilogue, "d", x, rank, expert)
                if maths.epilogue
                else {"d": stored(x, self._types["d"])}
            )
            if operator.gather_output and pattern.gathered:
                output[pattern.gathered.name] = joined(prepared)
        return outputs

    def _collective(self, ranks: list[Arrays]) -> list[Outputs]:
        operator, maths, reference = self._operator, self._operator.maths, self._operator.pattern.reference
        outputs: list[Outputs] = [{"a": Bounded(rank["a"])} for rank in ranks]
        if maths.prologue:
            if (dtype := collectives.travelling_dtype(operator)) and not collectives.is_mx(operator):
                self._types["a"] = dtype.name
            outputs = [self._apply(maths.prologue, "a", Bounded(rank["a"]), rank, None) for rank in ranks]
        sent = [each.pop("a") for each in outputs]
        scales: list[Bounded] = []
        if operator.quantises_a:
            scales = exchanged_scales(reference, [each.pop(TOKEN_SCALE) for each in outputs])
        elif collectives.is_mx(operator):
            sent, own_scales = map(list, zip(*map(mx_quantised, sent), strict=True))
            scales = exchanged(reference, own_scales)
        for number, x in enumerate(exchanged(reference, sent)):
            if operator.pattern.reduces:
                x = stored(x, self._product_type.name)
            elif operator.dequant:
                x = x * scales[number]
            elif scales:
                scale = scales[number]
                outputs[number][collectives.SCALE] = scale.each(np.ravel) if operator.quantises_a else scale
            outputs[number] |= (
                self._apply(maths.epilogue, "d", x, ranks[number], None)
                if maths.epilogue
                else {"d": stored(x, self._types["d"])}
            )
        return outputs

    def _factors(self, a: Bounded, rank: Mapping[str, Any]) -> Any:
        if self._operator.converts_b:
            weights, dtype = self._operator.weights, self._product_type.name
            offset = rank[OFFSET] if weights.offset else None
            return {"lhs": a, "rhs": antiquantised(rank["b"], dtype, weights.group_size, rank[SCALE], offset)}
        if not self._operator.dequant:
            return {"lhs": a, "rhs": rank["b"]}
        scaling = self._operator.scaling
        token_scale, bias = (rank[name] if name in scaling.tensors else None for name in (TOKEN_SCALE, BIAS))
        return dequantised(a, rank["b"], [rank[name] for name in scaling.column_scales], token_scale, bias)

    def _apply(self, program: Program, result: str, x: Bounded, rank: Arrays, expert: np.ndarray | None) -> Outputs:
        """A few rows at a time, since each value of the graph is three arrays."""
        count, width = x.value.shape if expert is None else (len(expert), x.value.shape[1])
        step, parts = max(1, _ELEMENTS_AT_ONCE // width), []
        repeats_columns = program.reduces_columns
        for first in range(0, max(count, 1), step):
            rows = slice(first, min(first + step, count))
            given: dict[str, Any] = dict(self._scalars)
            for name, value in program.tensors.items():
                if value.extent != Extent.COLUMN:
                    given[name] = rank[name][rows] if value.extent == Extent.FULL else rank[name][rows, None]
                elif expert is not None:
                    given[name] = rank[name][expert[rows]]
                else:
                    given[name] = np.tile(rank[name], (rows.stop - first, 1)) if repeats_columns else rank[name]
            parts.append(evaluate(program, x.each(lambda values, rows=rows: values[rows]), given, self._custom_step))  # type: ignore[misc]
        outputs = {}
        for name, value in {"x": program.result, **program.outputs}.items():
            whole, tensor = joined([part[name] for part in parts]), result if name == "x" else name
            outputs[tensor] = stored(whole.each(np.ravel) if value.extent == Extent.ROW else whole, self._types[tensor])
        return outputs

    def _custom_step(self, x: Bounded) -> Bounded:
        return own_function(x, self._custom or (lambda values: np.clip(values, -2, 2)), ROUNDOFF[self._product_type])
