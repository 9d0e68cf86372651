"""What the kernel's templates are told about a quantised B and about sums that travel as int8."""

from __future__ import annotations

from typing import Any

from scaffold.model.operator import Operator
from scaffold.model.quantisation import antiquant, int8_sums
from scaffold.model.tensors import Layout


def quantisation_context(op: Operator) -> dict[str, Any]:
    summed = int8_sums.sum_dtype(op.pattern).cpp if op.sums_int8 else "ElementD"
    return {
        "staged_element": "int8_t" if op.sums_int8 else "ElementD",
        "summed_element": summed,
        "product_element": summed if op.pattern.pipeline.computes_first else "ElementC",
        "conversions": list(antiquant.conversions(op)) if op.converts_b else [],
        "converts_nz": op.converts_b and op.weights.layout is Layout.NZ,
        "pads_lines": antiquant.pads_lines(op),
        "panel": antiquant.PANEL,
    }
