"""What each of two ranks holds before and after each stage of an operator."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from scaffold.model.index import Index, halved
from scaffold.model.maths.graph import Program
from scaffold.model.operator import Operator
from scaffold.model.patterns.base import RANKS_DIVIDE_M
from scaffold.model.pipelines import ffn
from scaffold.model.quantisation import int8_sums
from scaffold.model.tensors import Tensor
from scaffold.render.listing import collective_of, dequant_titles, epilogue_titles, prologue_titles

RANKS = (0, 1)
EXPERTS = (0, 1, 2, 3)
"""Those of both ranks."""


class MatrixPart(NamedTuple):
    label: str
    origin: int | None
    """The rank that it came from. None if both ranks contributed to it."""
    height: float = 1
    width: float = 1
    """As fractions of a matrix that is not shared out."""


class Matrix(NamedTuple):
    parts: Callable[[int], list[MatrixPart]]
    """The parts that a rank holds."""
    side_by_side: bool = False
    """Otherwise the parts are stacked."""


class Holding(NamedTuple):
    matrix: Matrix
    tensors: list[str]
    """Names with shapes. The matrix is the first."""
    weight: str = ""
    """The name of the tensor that multiplies it next."""


class FlowStage(NamedTuple):
    title: str
    operands: list[str]
    exchanges: bool = False


_OWN = Matrix(lambda rank: [MatrixPart("", rank)])
_SUMMED_SHARE = Matrix(lambda rank: [MatrixPart(f"Σ→{rank}", None, 0.5)])


def _exchange(op: Operator) -> tuple[Matrix, Matrix]:
    """The matrix that travels, before and after. A part has the same label in both."""
    pattern = op.pattern
    if pattern.grouped:
        at_home = Matrix(lambda rank: [MatrixPart(f"e{expert}", rank, 0.4) for expert in EXPERTS])
        with_experts = Matrix(
            lambda rank: [MatrixPart(f"e{expert}", home, 0.4) for expert in EXPERTS[2 * rank :][:2] for home in RANKS]
        )
        if pattern.pipeline.computes_first:
            return with_experts, at_home
        return _OWN if pattern.top_k else at_home, with_experts
    if pattern.shares_sums:
        return _OWN, Matrix(lambda rank: [MatrixPart("Σ", None)])
    if not (pattern.splits_columns or RANKS_DIVIDE_M in pattern.conditions):
        return _OWN, Matrix(lambda rank: [MatrixPart(f"{source}→{rank}", source) for source in RANKS])
    cuts_columns = pattern.splits_columns and not pattern.joins_rows

    def share(source: int, target: int) -> MatrixPart:
        return MatrixPart(f"{source}→{target}", source, *((1, 0.5) if cuts_columns else (0.5, 1)))

    before = Matrix(lambda rank: [share(rank, target) for target in RANKS], cuts_columns)
    if pattern.reduces:
        return before, _SUMMED_SHARE
    return before, Matrix(lambda rank: [share(source, rank) for source in RANKS], pattern.joins_rows)


def _described(tensors: Iterable[Tensor]) -> list[str]:
    return [f"{each.name} {each.shape_text}" for each in tensors]


class _Flow:
    """Stages, with the matrix that each one leaves. That is drawn once the next stage says how to divide it."""

    def __init__(self, op: Operator) -> None:
        self.op, self.items = op, list[Holding | FlowStage]()
        self.unplaced = {each.name: each for each in op.inputs}
        self.matrix = _OWN
        self.held = self.take(["a", *(each.name for each in op.own_tensors)])

    def take(self, names: Iterable[str]) -> list[str]:
        """Each input is named once, at the first stage that needs it."""
        return _described(self.unplaced.pop(name) for name in list(names) if name in self.unplaced)

    def add(self, stage: FlowStage, shape: tuple[Index, ...], after: Matrix | None = None, weight: str = "") -> None:
        self.items += [Holding(self.matrix, [*self.held, *self.take([weight])], weight), stage]
        self.matrix = after or self.matrix
        self.held = _described([self.op.product._replace(name="x", shape=shape)])

    def maths(self, titles: list[str], program: Program | None, shape: tuple[Index, ...]) -> None:
        if titles:
            self.add(FlowStage(" + ".join(titles), self.take(program.tensors if program else ())), shape)

    def exchange(self, shape: tuple[Index, ...], before: Matrix, after: Matrix) -> None:
        op = self.op
        travelling = (*op.pattern.tensors[3:], *(int8_sums.tensors(op.pattern) if op.sums_int8 else ()))
        names = ["expert_ids"] if op.pattern.combines else [each.name for each in travelling]
        self.matrix = before
        self.add(FlowStage(collective_of(op), self.take(names), exchanges=True), shape, after)

    def multiply(self, shape: tuple[Index, ...], after: Matrix | None = None) -> None:
        """It takes the scales, which are the inputs that no other stage names."""
        op, weight = self.op, self.op.tensors[1].name
        later = {each.name for each in (*op.pattern.tensors, ffn.W2_SCALE)}
        later.update(op.maths.epilogue.tensors if op.maths.epilogue else ())
        later.update(each.name for each in (int8_sums.tensors(op.pattern) if op.sums_int8 else ()))
        titles = [*["AntiQuant"] * op.converts_b, matmul_title(op), *dequant_titles(op)]
        scales = self.take(name for name in self.unplaced if name not in later)
        self.add(FlowStage(" + ".join(titles), scales), shape, after, weight)

    def combine(self) -> None:
        op, rows = self.op, self.op.product.shape[0]
        self.maths(["SwiGLU", *["Quant"] * bool(op.dequant)], None, (rows, halved(op.product.shape[1], 1)))
        title = " + ".join([matmul_title(op), *["Dequant"] * bool(op.dequant)])
        self.add(FlowStage(title, self.take([ffn.W2_SCALE.name])), (rows, op.pattern.result.shape[1]), weight="w2")
        self.add(FlowStage("AllToAllV + Combine", self.take(["probs"]), exchanges=True), op.pattern.result.shape, _OWN)


def matmul_title(op: Operator) -> str:
    return "GroupedMatMul" if op.pattern.grouped else "MatMul"


def flow(op: Operator) -> Iterator[Holding | FlowStage]:
    """Holdings and stages in turn, from the inputs to the outputs."""
    steps, pattern, (before, after) = _Flow(op), op.pattern, _exchange(op)
    given, product = pattern.tensors[0].shape, op.product.shape
    if pattern.grouped:
        steps.matrix = before
    steps.maths(prologue_titles(op), op.maths.prologue, given)
    if not pattern.multiplies:
        steps.exchange(product, before, after)
    elif pattern.pipeline.computes_first:
        steps.multiply((given[0], pattern.tensors[1].shape[-1]))
        steps.exchange(product, before, after)
    else:
        steps.exchange((product[0], pattern.depth), before, after)
        steps.multiply(product, _SUMMED_SHARE if pattern.joins_rows else None)
    if pattern.combines:
        steps.combine()
    dequant = [] if pattern.multiplies else dequant_titles(op)
    steps.maths([*dequant, *epilogue_titles(op)], op.maths.epilogue, product)
    yield from steps.items
    yield Holding(steps.matrix, _described(sorted(op.outputs, key=lambda each: each.name != "d")))
