"""A validated CATCCOS operator, and everything that follows from its choices."""

from __future__ import annotations

from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from scaffold.model.arch import Arch
from scaffold.model.dtypes import BF16, FP16, FP32, INT4, INT8, DType
from scaffold.model.index import Index, halved, index, product, total
from scaffold.model.maths.declared import Maths, declared_tensors, needs_whole_rows
from scaffold.model.maths.graph import Program
from scaffold.model.names import Names
from scaffold.model.patterns.base import RANKS_DIVIDE_N, Pattern
from scaffold.model.pipelines import collectives, ffn, strips
from scaffold.model.quantisation import antiquant, int8_sums, mx, shared_scales
from scaffold.model.quantisation.scaling import QUANT_OF_A, TOKEN_SCALE, Scaling
from scaffold.model.quantisation.weights import Weights
from scaffold.model.reference import fills
from scaffold.model.sizes import Comm, Condition, Tile, Tiling, Workload
from scaffold.model.tensors import Element, Layout, Tensor
from scaffold.model.transports import MTE, Transport

if TYPE_CHECKING:
    from scaffold.model.lower.plan import VectorPass

TRANSPOSES = {"nn": (False, False), "nt": (False, True), "tn": (True, False), "tt": (True, True)}
"""Whether A and B are stored column-major."""
TRANSPOSE_NAMES = {flags: name for name, flags in TRANSPOSES.items()}


class Tuned(NamedTuple):
    """The tiling that the example uses for a workload and for somewhat smaller Ms, in place of the default."""

    workload: Workload
    dtype: DType
    tiling: Tiling
    min_m: int | None = None
    """The least M that it covers, if the spec gives one."""

    @property
    def rows(self) -> range:
        """The Ms that it covers. By default they are those above half of its own."""
        return range(self.min_m or self.workload.m // 2 + 1, self.workload.m + 1)

    def covers(self, workload: Workload) -> bool:
        own = self.workload
        return workload.m in self.rows and workload._replace(m=own.m, experts=own.experts) == own


class Operator(NamedTuple):
    names: Names
    pattern: Pattern
    arch: Arch
    dtypes: tuple[DType, ...]
    dequant_to: DType | None
    """The output's type when the inputs are int8 or int4."""
    maths: Maths
    requires: tuple[Condition, ...]
    """The spec's own conditions on the shape, after those that its maths implies."""
    own_tensors: tuple[Tensor, ...]
    """The tensors that the spec gives a shape. They reach the kernel's Params, and the user's code does the rest."""
    reference: str
    """The name of the user's NumPy reference, which is beside the spec. Empty if there is none."""
    tiles: tuple[Tile, ...]
    transposes: tuple[tuple[bool, bool], ...]
    comm: Comm
    """The spec's `comm`, or else values that suit every tile. `verify` builds its cases on it."""
    tiling_follows_shape: bool
    """Whether the default tiling comes from the pipeline's rule, and not from `comm` and the first tile."""
    ordered: bool
    """Whether the ranks' products must be summed in fp32 and in rank order."""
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
    slots_in_use: tuple[tuple[int, str], ...] = ()
    """The customPtrs that the operator's code in a tree already uses, each with its tensor where that is known."""
    test_harness: bool = True
    """False for a hand-written example that `verify` runs only through its own main.cpp."""
    transport: Transport = MTE
    weights: Weights = Weights()
    scaling: Scaling = Scaling()
    sums_int8: bool = False
    """Whether the terms of the sum over the ranks travel as int8."""
    mx_to: DType | None = None
    """The output's type when the inputs have an MX type."""

    @property
    def dequant(self) -> Program | None:
        """None unless the product is int32, or with no matmul, unless an epilogue takes int8 rows."""
        if not self.pattern.multiplies:
            return collectives.dequant_program() if self.quantises_a and collectives.has_epilogue(self) else None
        return self.scaling.program if self.dequant_to or self.quantises_a else None

    @property
    def transposes_a(self) -> bool:
        """Whether A is column-major in any of its layouts."""
        return any(trans_a for trans_a, _ in self.transposes)

    @property
    def quantises_a(self) -> bool:
        """Whether the prologue makes int8 rows and their scales of an fp16 or bf16 A. B is then int8."""
        return self.prologue[-1:] == (QUANT_OF_A.name,)

    @property
    def shares_scales(self) -> bool:
        """Whether the ranks have to agree on the scales from quant, because each has only a part of every row."""
        return self.quantises_a and self.pattern.multiplies and self.pattern.joins_rows

    @property
    def converts_b(self) -> bool:
        """Whether only B is quantised, so that the vector cores have to give it A's type."""
        return self.weights.dtype is not None and self.cube_dtype in (FP16, BF16)

    @property
    def cube_loads_nz(self) -> bool:
        """A converted B is in plain lines, however it was given."""
        return self.weights.layout is Layout.NZ and not self.converts_b

    @property
    def quantised_maths(self) -> tuple[str, ...]:
        """What shared scales, a quantised B or an int8 sum change in the pattern's formula."""
        of_a = [shared_scales.MATHS] * self.shares_scales
        of_b = [antiquant.maths(self)] if self.converts_b else []
        return (*of_a, *of_b, *(int8_sums.maths(self.pattern) if self.sums_int8 else ()))

    @property
    def rounds_product(self) -> bool:
        """Whether a rank's product is rounded to the output's type. Otherwise dequant hands it on in fp32."""
        return not self.dequant or (self.pattern.pipeline.computes_first and not self.sums_int8)

    @property
    def sender_pass(self) -> str:
        """The role of the pass between a product and its stage, if the pattern computes first and there is one."""
        return "Dequant" if self.dequant else "Quant" if self.sums_int8 else ""

    @property
    def has_token_scales(self) -> bool:
        """Whether each row of A has a scale. Such scales go wherever the rows go."""
        return bool(self.dequant) and self.scaling.by_token

    @property
    def cube_dtype(self) -> DType:
        """What the cube cores multiply, in the first configuration. The others' types are as wide."""
        return INT8 if self.quantises_a else self.dtypes[0]

    @property
    def epilogue(self) -> tuple[str, ...]:
        """The epilogue's items, as the spec writes them."""
        return tuple(item for program in (self.dequant, self.maths.epilogue) if program for item in program.items)

    @property
    def prologue(self) -> tuple[str, ...]:
        return self.maths.prologue.items if self.maths.prologue else ()

    @property
    def epilogue_maths(self) -> tuple[tuple[str, str], ...]:
        """Each item's name, and what it computes."""
        return tuple(row for program in (self.dequant, self.maths.epilogue) if program for row in program.described)

    @property
    def prologue_maths(self) -> tuple[tuple[str, str], ...]:
        return self.maths.prologue.described if self.maths.prologue else ()

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        """A, B and D, and then the others in the order in which the spec brings them up."""
        return _tensors(self)

    @property
    def product(self) -> Tensor:
        """The product of A and B. In most patterns, that is D before the epilogue."""
        return self.pattern.product

    @property
    def follows_pattern(self) -> bool:
        """False if the spec gives A, B or D a shape of its own, which only a hand-written operator can have."""
        return all(each.name not in ("a", "b", "d") for each in self.own_tensors)

    @property
    def has_plain_steps_only(self) -> bool:
        """Whether all its maths is element-wise steps, whose errors are small enough for one tolerance to cover."""
        maths = self.maths
        if maths.prologue or maths.dtypes or maths.scalars or self.reference or self.scaling != Scaling():
            return False
        if self.pattern.combines or self.quantised_maths or not self.pattern.multiplies:
            return False
        return not maths.epilogue or (
            all(each.step for each in maths.epilogue.statements) and not needs_whole_rows(maths.epilogue)
        )

    @property
    def slots(self) -> tuple[Tensor | None, ...]:
        """In the order of KernelParams: ptrA, ptrB, ptrC, then customPtrs. None is a slot that no tensor has.

        A tensor stays in the slot that it has in the tree, and a new one takes the first that nothing there uses.
        """
        kept, used = {name: slot for slot, name in self.slots_in_use if name}, {slot for slot, _ in self.slots_in_use}
        free = (slot for slot in count() if slot not in used)
        tensors = self.tensors if self.pattern.multiplies else (self.tensors[0], None, *self.tensors[1:])
        custom = {kept[each.name] if each.name in kept else next(free): each for each in filter(None, tensors[3:])}
        return (*tensors[:3], *map(custom.get, range(max(custom, default=-1) + 1)))

    def slot_of(self, tensor: Tensor) -> str:
        """Its member of KernelParams."""
        slot = self.slots.index(tensor)
        return ("ptrA", "ptrB", "ptrC")[slot] if slot < 3 else f"customPtrs[{slot - 3}]"

    @property
    def product_in_workspace(self) -> DType | Element | None:
        """The product's type, if it waits in the workspace for the epilogue and not in a stage or in D."""
        epilogue = self.vector_pass("Activation" if self.pattern.combines else "Epilogue")
        if epilogue is None or (self.pattern.pipeline.computes_first and not epilogue.by_rows):
            return None
        if not self.pattern.multiplies:  # Its rows wait in the symmetric buffer.
            return None
        source, result = (port.dtype for port in epilogue.ports[:2])
        return (source or Element.OUTPUT) if epilogue.by_rows or source != result else None

    @property
    def workspace_parts(self) -> list[Index]:
        """The workspace holds the product, A after the prologue, the scales from quant and B after its conversion."""
        parts: list[Index] = []
        if not self.pattern.multiplies:
            return parts
        if element := self.product_in_workspace:
            rows, columns = self.product.shape
            if not self.pattern.pipeline.computes_first:
                rows = strips.product_rows(self)
            parts.append(product(rows, columns, element.size if isinstance(element, DType) else 2))
        if self.maths.prologue:
            parts.append(self.cube_dtype.bytes_of(self.pattern.tensors[0].elements))
        if self.quantises_a:
            parts.append(product(self.pattern.tensors[0].shape[0], FP32.size))
        if self.converts_b:
            parts.append(antiquant.converted_bytes(self))
        if self.pattern.combines:
            parts += [
                product(each.elements, each.element_size).substituted({"rows": rows}) for each in ffn.buffers(self)
            ]
        return parts

    @property
    def workspace_bytes(self) -> Index | None:
        parts = self.workspace_parts
        padded = [index("(size + 511) / 512 * 512", size=each) for each in parts[:-1]]
        return total([*padded, parts[-1]]) if parts else None

    @property
    def shape_conditions(self) -> tuple[Condition, ...]:
        """What the pattern, the maths and the spec ask of M, N, K and the ranks."""
        return (*self.pattern.conditions, *self.requires)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if not tensor.is_output)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if tensor.is_output)

    @property
    def example_shapes(self) -> tuple[tuple[int, int, int], ...]:
        """By default a side that is shared out suits up to 8 ranks, and the second shape is ragged on every side."""
        usual = ((1680, 1280, 768), (840, 520, 333))
        if RANKS_DIVIDE_N in self.pattern.conditions:
            usual = ((768, 1680, 768), (333, 840, 520))
        if self.test_shapes or not self.requires:
            return self.test_shapes or usual
        from scaffold.model.fit import nearest_shape

        runs = (tuple(self.workload(*shape, ranks) for ranks in self.test_ranks) for shape in usual)
        return tuple(dict.fromkeys(nearest_shape(self.shape_conditions, workloads) for workloads in runs))

    def output_dtype(self, dtype: DType) -> DType:
        return self.dequant_to or self.mx_to or dtype

    def dtype_of(self, tensor: Tensor, dtype: DType) -> DType:
        """A tensor's element type when the operator runs on `dtype`."""
        if isinstance(tensor.element, DType):
            return tensor.element
        return dtype.element if tensor.element is Element.INPUT else self.output_dtype(dtype)

    def fixed_dtype(self, tensor: Tensor) -> DType | None:
        """None if the tensor has the type of the product, which is a parameter of the kernel's templates."""
        if isinstance(tensor.element, DType):
            return tensor.element
        return self.dtypes[0].element if tensor.element is Element.INPUT and (self.dequant_to or self.mx_to) else None

    def is_integer(self, tensor: Tensor) -> bool:
        """Whether its elements are whole numbers."""
        return bool((dtype := self.fixed_dtype(tensor)) and dtype.is_integer)

    def is_exact(self, tensor: Tensor) -> bool:
        """Whether it is an output that no rounding can touch."""
        return self.is_copy(tensor) or tensor.name in self.pattern.counts

    def is_copy(self, tensor: Tensor) -> bool:
        """Whether it is an output that holds the very bits of an input."""
        return bool(self.pattern.gathered and tensor.name == self.pattern.gathered.name and not self.maths.prologue)

    def dtype_names(self, tensor: Tensor) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.dtype_of(tensor, dtype).name for dtype in self.dtypes))

    @property
    def staged_size(self) -> int:
        """The size of the elements that cross between ranks. Those of 4 bits cross in pairs."""
        if not self.pattern.multiplies:  # Its copies count bytes, in pieces that follow A's type.
            return self.dtypes[0].size
        return 2 if self.pattern.pipeline.computes_first else max(1, self.cube_dtype.bits // 8)

    @property
    def vector_passes(self) -> tuple[VectorPass, ...]:
        if not (self.dequant_to or self.maths.programs or self.quantised_maths or self.pattern.combines):
            return ()
        from scaffold.model.passes import place_passes

        return place_passes(self._replace(comm=Comm(0, 0, 0, 0, 0), test_ranks=(), tuned=()))  # Lowered only once.

    @property
    def works_on_rows(self) -> bool:
        return any(each.by_rows for each in self.vector_passes)

    def vector_pass(self, role: str) -> VectorPass | None:
        return next((each for each in self.vector_passes if each.role == role), None)

    def workload(self, m: int, n: int, k: int, ranks: int, transposes: tuple[bool, bool] | None = None) -> Workload:
        """By default what the example's main.cpp runs: the first transposes, and the spec's experts on each rank."""
        experts = ranks * self.experts_per_rank if self.pattern.grouped else 0
        return Workload(m, n, k if self.pattern.multiplies else 1, ranks, *(transposes or self.transposes[0]), experts)

    def tiling(self, tile: Tile | None = None) -> Tiling:
        return Tiling(tile or self.tiles[0], self.comm)


@lru_cache(maxsize=64)
def _tensors(op: Operator) -> tuple[Tensor, ...]:
    usual = _with_a_matmul(op) if op.pattern.multiplies else collectives.tensors(op)
    tensors = {tensor.name: tensor for tensor in (*usual, *op.own_tensors)}
    stems = dict(op.file_stems)
    return tuple(tensor._replace(stem=stems.get(name, tensor.stem)) for name, tensor in tensors.items())


def _with_a_matmul(op: Operator) -> list[Tensor]:
    pattern, maths, dtypes = op.pattern, op.maths, dict(op.maths.dtypes)
    a, b, d, *others = pattern.tensors
    b = b._replace(layout=op.weights.layout)
    (rows_of_a, k), (rows_of_d, n) = a.shape, d.shape
    if op.gather_output and pattern.gathered:
        others.append(pattern.gathered)
    if op.quantises_a:
        b = b._replace(element=INT8)
    elif op.dequant:
        a = a._replace(fill=fills.fill_int8_values)
    if op.dequant:
        b = b._replace(fill=fills.fill_int8_weights)
        others += declared_tensors(op.dequant, rows_of_a, b.shape[-1], b.shape[:-2], {})
    if op.converts_b:
        b, *scales = antiquant.tensors(op, b)
        others += scales
    if op.sums_int8:
        others += int8_sums.tensors(pattern)
    if pattern.combines:
        others[:1] = ffn.second_weights(op, b, others[0])
    if op.cube_dtype == INT4:
        a, b, *others = (each._replace(fill=fills.FOR_INT4.get(each.fill, each.fill)) for each in (a, b, *others))
    if op.mx_to:
        a, b, *scales = mx.operands(a, b)
        others += scales
    if maths.prologue:
        # K is the depth of the product, so a prologue that halves the rows needs an A that is wider.
        halvings = maths.prologue.result.halvings
        a = a._replace(shape=(rows_of_a, halved(k, -halvings)))
        others += declared_tensors(maths.prologue, rows_of_a, k, pattern.experts_of_a, dtypes, halvings)
    if op.quantises_a:  # The scales go from the prologue to dequant through the workspace.
        others = [each for each in others if each.name != TOKEN_SCALE]
    elif op.has_token_scales and pattern.joins_rows:
        others = [shared_scales.given(each) if each.name == TOKEN_SCALE else each for each in others]
    if maths.epilogue:
        d = d._replace(shape=(rows_of_d, halved(n, maths.epilogue.result.halvings)))
        d = d._replace(element=dtypes.get("d", d.element))
        others += declared_tensors(maths.epilogue, rows_of_d, n, pattern.experts_of_d, dtypes)
    return [a, b, d, *others]
