"""Token scales where a row of the product's A has a part from each rank, as with `split: columns`.

One int32 product sums over all the parts, so they must have one scale. With `quant`, each rank finds the scale that its
own part needs, and all ranks take the largest. That is the scale of the whole row.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from scaffold.model.lazy import np
from scaffold.model.maths.build import build_program
from scaffold.model.maths.graph import Program
from scaffold.model.quantisation.scaling import QUANT_OF_A, TOKEN_SCALE
from scaffold.model.reference.fills import fill_token_scales
from scaffold.model.tensors import Tensor

if TYPE_CHECKING:
    from scaffold.model.operator import Operator

ROLE = "RowScale"
"""Of the pass that finds a rank's own scales."""
MATHS = f"quant gives all parts of a row one {TOKEN_SCALE}, which is the largest that any rank finds for it"


def fill_shared_scales(rng: np.random.Generator, shape: tuple[int, ...], depth: int, exact: bool) -> np.ndarray:
    """All ranks must have the same, so they depend on the shape alone."""
    return fill_token_scales(np.random.default_rng([*shape, depth]), shape, depth, exact)


def given(token_scale: Tensor) -> Tensor:
    """The caller's own scales, for an A that is int8 or int4 already."""
    doc, doc_zh = f"{token_scale.doc}; the same on all ranks", f"{token_scale.doc_zh}；所有 rank 相同"
    return token_scale._replace(doc=doc, doc_zh=doc_zh, fill=fill_shared_scales)


def finding(op: Operator) -> Program:
    """The prologue as far as this rank's own scales, which are all that it stores."""
    step = QUANT_OF_A._replace(statements=QUANT_OF_A.statements[:1])
    return build_program(op.prologue, dict(op.maths.scalars), steps={step.name: step})


def applying(op: Operator) -> Program:
    """The prologue, with the scales as an input."""
    divides = QUANT_OF_A.statements[1].replace(TOKEN_SCALE, f"{TOKEN_SCALE}[row]")
    step = QUANT_OF_A._replace(statements=(divides,), outputs=())
    return _with_outputs(op, build_program(op.prologue, dict(op.maths.scalars), steps={step.name: step}))


def before_quant(op: Operator) -> Program:
    return _with_outputs(op, build_program(op.prologue[:-1], dict(op.maths.scalars)))


def _with_outputs(op: Operator, program: Program) -> Program:
    assert op.maths.prologue
    names = (name for name in op.maths.prologue.outputs if name != TOKEN_SCALE)
    return program._replace(outputs={name: program.names[name] for name in names})
