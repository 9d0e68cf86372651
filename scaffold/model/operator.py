"""A validated CATCCOS operator, and everything that follows from its choices."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model import fills
from scaffold.model.arch import Arch
from scaffold.model.dtypes import FP32, INT8, DType
from scaffold.model.names import Names
from scaffold.model.patterns.base import Pattern
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.model.steps import DEQUANT, DEQUANT_MATHS, Extent, Step
from scaffold.model.tensors import Element, Tensor
from scaffold.model.vector import VectorPass

TRANSPOSES = {"nn": (False, False), "nt": (False, True), "tn": (True, False), "tt": (True, True)}
"""Whether A and B are stored column-major."""
TRANSPOSE_NAMES = {flags: name for name, flags in TRANSPOSES.items()}


class Tuned(NamedTuple):
    """The tiling that the example uses for one workload, in place of the default."""

    workload: Workload
    dtype: DType
    tiling: Tiling


class Operator(NamedTuple):
    names: Names
    pattern: Pattern
    arch: Arch
    dtypes: tuple[DType, ...]
    dequant_to: DType | None
    """The output's type when the inputs are int8."""
    steps: tuple[Step, ...]
    tiles: tuple[Tile, ...]
    transposes: tuple[tuple[bool, bool], ...]
    comm: Comm
    gather_output: bool
    experts_per_rank: int
    test_ranks: tuple[int, ...]
    test_shapes: tuple[tuple[int, int, int], ...]
    """(m, n, k) that the spec asks to have tested; often none."""
    tolerance: float | None
    file_stems: tuple[tuple[str, str], ...]
    """Tensors whose data files have other names than usual."""
    tuned: tuple[Tuned, ...]
    description: str
    language: str
    torch: bool
    gate: bool

    @property
    def epilogue(self) -> tuple[str, ...]:
        """As the spec writes it."""
        return tuple(name for name, _ in self.epilogue_maths)

    @property
    def epilogue_maths(self) -> tuple[tuple[str, str], ...]:
        return ((DEQUANT, DEQUANT_MATHS),) * bool(self.dequant_to) + tuple((s.name, s.maths) for s in self.steps)

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        """In the order of KernelParams: ptrA, ptrB, ptrC, then customPtrs."""
        a, b, d, *others = self.pattern.tensors
        if self.gather_output and self.pattern.gathered:
            others.append(self.pattern.gathered)
        if self.dequant_to:
            a, b = a._replace(fill=fills.fill_int8_values), b._replace(fill=fills.fill_int8_weights)
            rows, columns = a.shape[:1], (*b.shape[:-2], "n")
            others += [
                Tensor("token_scale", rows, FP32, "scale of each row of A", "A 每行的缩放", fills.fill_token_scales),
                Tensor(
                    "channel_scale",
                    columns,
                    FP32,
                    "scale of each column of B",
                    "B 每列的缩放",
                    fills.fill_channel_scales,
                ),
            ]
        for step in self.steps:
            if operand := step.operand:
                shape = self.pattern.column_shape if operand.extent is Extent.PER_COLUMN else d.shape
                others.append(Tensor(step.name, shape, Element.OUTPUT, operand.doc, operand.doc_zh, operand.fill))
        stems = dict(self.file_stems)
        return tuple(tensor._replace(stem=stems.get(tensor.name, tensor.stem)) for tensor in (a, b, d, *others))

    def slot_of(self, tensor: Tensor) -> str:
        """Its member of KernelParams."""
        index = self.tensors.index(tensor)
        return ("ptrA", "ptrB", "ptrC")[index] if index < 3 else f"customPtrs[{index - 3}]"

    @property
    def workspace_bytes(self) -> str:
        """A formula, or nothing. An int32 product that needs no stage waits there for the epilogue."""
        if self.dequant_to and not self.pattern.pipeline.computes_first:
            return " * ".join((*self.outputs[0].shape, "4"))
        return ""

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if not tensor.is_output)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if tensor.is_output)

    @property
    def example_shapes(self) -> tuple[tuple[int, int, int], ...]:
        """The default Ms are multiples of every rank count, and the second shape is ragged on every side."""
        return self.test_shapes or ((1680, 1280, 768), (840, 520, 333))

    def output_dtype(self, dtype: DType) -> DType:
        return self.dequant_to or dtype

    def dtype_of(self, tensor: Tensor, dtype: DType) -> DType:
        """A tensor's element type when the operator runs on `dtype`."""
        if isinstance(tensor.element, DType):
            return tensor.element
        return dtype if tensor.element is Element.INPUT else self.output_dtype(dtype)

    def dtype_names(self, tensor: Tensor) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.dtype_of(tensor, dtype).name for dtype in self.dtypes))

    @property
    def staged_size(self) -> int:
        """The size of the elements that cross between ranks."""
        return INT8.size if self.dequant_to and not self.pattern.pipeline.computes_first else 2

    @property
    def vector_passes(self) -> tuple[VectorPass, ...]:
        """Dequant is a pass of its own when the product must cross between ranks before the steps apply."""
        dequant = self.dequant_to is not None
        if self.pattern.pipeline.computes_first:
            passes = [VectorPass("Dequant", dequant, ()), VectorPass("Epilogue", False, self.steps)]
        else:
            passes = [VectorPass("Epilogue", dequant, self.steps)]
        return tuple(each for each in passes if each.dequant or each.steps)

    def workload(self, m: int, n: int, k: int, ranks: int, transposes: tuple[bool, bool] | None = None) -> Workload:
        """By default what the example's main.cpp runs: the first transposes, and the spec's experts on each rank."""
        experts = ranks * self.experts_per_rank if self.pattern.grouped else 0
        return Workload(m, n, k, ranks, *(transposes or self.transposes[0]), experts)

    def tiling(self, tile: Tile | None = None) -> Tiling:
        return Tiling(tile or self.tiles[0], self.comm)
