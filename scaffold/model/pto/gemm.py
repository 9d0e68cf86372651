"""A GEMM on one NPU, written with PTO tiles and exposed to PyTorch: out = relu(a @ b + bias)."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from scaffold.model.arch import ATLAS_A2
from scaffold.model.dtypes import BF16, FP16, FP32, INT8, INT32, DType
from scaffold.model.limits import BufferUse

PATTERN = "pto_gemm"
SPEC_FILE = "operator.yaml"
EPILOGUE = ("bias", "relu")
"""The steps that the cube core has in hardware, in the order in which it applies them."""
OUTPUT_DTYPES = {FP16: (FP32, FP16, BF16), BF16: (FP32, BF16, FP16), INT8: (INT32,)}
"""What the store can convert each input's accumulator to. The first is the accumulator's own type."""

STAGES = 2
FRACTAL = 16
BURST_BYTES = 32
BIAS_TABLE_BYTES = ATLAS_A2.bias_table
MAX_LOAD_STRIDE = 65535


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


class PtoLayout(str, Enum):
    ND = "ND"
    """Row-major."""
    DN = "DN"
    """Column-major: in memory, and for the caller, the transposed matrix."""


class Sides(NamedTuple):
    m: int
    k: int
    n: int


class PtoTensor(NamedTuple):
    """An argument or the result of the operator, as PyTorch sees it."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    transposed: bool = False


class Gemm(NamedTuple):
    """The problem, before any tiling is chosen."""

    shape: Sides
    dtype: DType = FP16
    out_dtype: DType = FP32
    layout_a: PtoLayout = PtoLayout.ND
    layout_b: PtoLayout = PtoLayout.DN
    bias: bool = False
    relu: bool = False

    @property
    def accumulator(self) -> DType:
        return OUTPUT_DTYPES[self.dtype][0]

    @property
    def alignment(self) -> Sides:
        """What each side of a base block is a multiple of: 32 bytes along memory, 16 elements across it."""
        along = BURST_BYTES // self.dtype.size
        return Sides(
            m=along if self.layout_a is PtoLayout.DN else FRACTAL,
            k=along,
            n=along if self.layout_b is PtoLayout.ND else FRACTAL,
        )

    @property
    def operands(self) -> tuple[PtoTensor, PtoTensor]:
        m, k, n = self.shape
        return self._operand("a", m, k, self.layout_a), self._operand("b", k, n, self.layout_b)

    def _operand(self, name: str, rows: int, columns: int, layout: PtoLayout) -> PtoTensor:
        if layout is PtoLayout.DN:
            return PtoTensor(f"{name}_dn", self.dtype, (columns, rows), transposed=True)
        return PtoTensor(name, self.dtype, (rows, columns))

    @property
    def inputs(self) -> tuple[PtoTensor, ...]:
        bias = (PtoTensor("bias", self.accumulator, (self.shape.n,)),) if self.bias else ()
        return (*self.operands, *bias)

    @property
    def output(self) -> PtoTensor:
        return PtoTensor("out", self.out_dtype, (self.shape.m, self.shape.n))

    @property
    def epilogue(self) -> tuple[str, ...]:
        return tuple(step for step, wanted in zip(EPILOGUE, (self.bias, self.relu), strict=True) if wanted)

    @property
    def formula(self) -> str:
        text = " @ ".join(f"{tensor.name}.T" if tensor.transposed else tensor.name for tensor in self.operands)
        if self.bias:
            text += " + bias"
        return f"relu({text})" if self.relu else text


class PtoTiling(NamedTuple):
    """`core` is one core's share of the problem. It walks that share in `base` blocks."""

    core: Sides
    base: Sides

    def table(self) -> dict[str, int]:
        """Under the names that PTO's documents use."""
        return dict(zip(TILING_KEYS, (*self.core, *self.base), strict=True))


TILING_KEYS = ("singleCoreM", "singleCoreK", "singleCoreN", "baseM", "baseK", "baseN")


def buffers(gemm: Gemm, base: Sides) -> tuple[BufferUse, ...]:
    """The bytes that the kernel takes of each on-chip buffer."""
    a = STAGES * base.m * base.k * gemm.dtype.size
    b = STAGES * base.k * base.n * gemm.dtype.size
    bias = base.n * gemm.accumulator.size if gemm.bias else 0
    return (
        BufferUse("L1", a + b + STAGES * bias, ATLAS_A2.l1),
        BufferUse("L0A", a, ATLAS_A2.l0a),
        BufferUse("L0B", b, ATLAS_A2.l0b),
        BufferUse("L0C", base.m * base.n * gemm.accumulator.size, ATLAS_A2.l0c),
        *((BufferUse("BT", bias, BIAS_TABLE_BYTES),) if gemm.bias else ()),
    )


class PtoGemm(NamedTuple):
    name: str
    gemm: Gemm
    cores: int
    tiling: PtoTiling
    package: str = "op_extension"
    """What Python imports."""
    language: str = "en"
    description: str = ""

    @property
    def kernel(self) -> str:
        return f"{self.name}_custom"

    @property
    def kernel_file(self) -> str:
        return f"csrc/kernel/{self.kernel}.cpp"

    @property
    def grid(self) -> tuple[int, int]:
        """Cores along M and along N."""
        shape, core = self.gemm.shape, self.tiling.core
        return ceil_div(shape.m, core.m), ceil_div(shape.n, core.n)

    @property
    def block_dim(self) -> int:
        """Cores that have work. A small problem leaves some of `cores` idle."""
        return self.grid[0] * self.grid[1]

    @property
    def blocks_per_core(self) -> int:
        core, base = self.tiling
        return ceil_div(core.m, base.m) * ceil_div(core.n, base.n)

    @property
    def k_steps(self) -> int:
        return ceil_div(self.gemm.shape.k, self.tiling.base.k)

    @property
    def block_sides(self) -> tuple[set[int], set[int]]:
        """The heights and the widths that output blocks have, ragged ones included."""
        shape, (core, base) = self.gemm.shape, self.tiling
        return _pieces(shape.m, core.m, base.m), _pieces(shape.n, core.n, base.n)

    @property
    def buffers(self) -> tuple[BufferUse, ...]:
        return buffers(self.gemm, self.tiling.base)


def _pieces(total: int, share: int, block: int) -> set[int]:
    shares = {share, total % share or share}
    return {piece for size in shares for piece in (min(size, block), size % block or block)}
