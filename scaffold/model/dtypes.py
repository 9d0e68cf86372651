"""Element types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from scaffold.model.index import Index, index, product

if TYPE_CHECKING:
    import numpy as np


class DType(NamedTuple):
    name: str
    bits: int
    cpp: str
    numpy_name: str
    """The name of NumPy's or ml_dtypes' type for one element, or of a wider type if neither has the format."""
    code: int | None = None
    """Its CocDataType number, for the types that the harness can dispatch on.

    It has none for the MX types or for int4. As upstream does, those borrow the numbers of fp16 and of int8.
    """
    is_mx: bool = False
    """Whether it is an operator's choice of `dtypes` that stands for an `element` with MX scales."""

    @property
    def element(self) -> DType:
        return next(each for each in (E4M3, E5M2, E2M1) if each.cpp == self.cpp) if self.is_mx else self

    @property
    def is_packed(self) -> bool:
        """Whether only the cube cores can read its elements. The vector cores move them as bytes."""
        return self.is_mx or self.bits == 4

    @property
    def size(self) -> int:
        """In bytes. Code that may meet a 4-bit type uses `bits` or `bytes_of`."""
        assert self.bits % 8 == 0, f"{self.name} is smaller than a byte"
        return self.bits // 8

    def bytes_of(self, elements: Index) -> Index:
        return index("(count + 1) / 2", count=elements) if self.bits == 4 else product(elements, self.size)

    @property
    def is_integer(self) -> bool:
        """Whether its elements are whole numbers."""
        return "int" in self.numpy_name

    @property
    def integer_range(self) -> tuple[int, int]:
        """The least and the largest value of a type of whole numbers."""
        least = 0 if self == UINT8 else -(2 ** (self.bits - 1))
        return least, least + 2**self.bits - 1

    @property
    def is_small_float(self) -> bool:
        return self.bits <= 8 and not self.is_integer

    @property
    def enum(self) -> str:
        """Its CocDataType enumerator, which also ends a launch function's name."""
        return next((each for each in INPUT_DTYPES.values() if each.code == self.code), self).name.upper()

    @property
    def numpy(self) -> np.dtype[Any]:
        import numpy as np

        if hasattr(np, self.numpy_name):
            return np.dtype(self.numpy_name)
        import ml_dtypes  # It can take over a second to load.

        element: type[np.generic] = getattr(ml_dtypes, self.numpy_name)
        return np.dtype(element)

    def cast(self, values: np.ndarray) -> np.ndarray:
        """The nearest values of this type, as an array of `numpy`. An 8- or 4-bit float saturates."""
        from scaffold.model import formats

        if self == HIF8:
            values = formats.code_values(self.name)[formats.nearest_codes(values, self.name)]
        elif self.is_small_float and values.dtype != self.numpy:
            table = formats.code_values(self.name)
            finite = table[abs(table) < float("inf")]
            values = values.clip(finite.min(), finite.max())
        return values.astype(self.numpy, copy=False)


FP16 = DType("fp16", 16, "half", "float16", 1)
BF16 = DType("bf16", 16, "bfloat16_t", "bfloat16", 27)
INT8 = DType("int8", 8, "int8_t", "int8", 2)
FP32 = DType("fp32", 32, "float", "float32")
INT32 = DType("int32", 32, "int32_t", "int32")
UINT8 = DType("uint8", 8, "uint8_t", "uint8")
INT4 = DType("int4", 4, "AscendC::int4b_t", "int8", INT8.code)
E4M3 = DType("fp8_e4m3", 8, "float8_e4m3_t", "float8_e4m3fn")
E5M2 = DType("fp8_e5m2", 8, "float8_e5m2_t", "float8_e5m2")
E2M1 = DType("fp4_e2m1", 4, "float4_e2m1x2_t", "float4_e2m1fn")
HIF8 = DType("hif8", 8, "hifloat8_t", "float32")
E8M0 = DType("e8m0", 8, "float8_e8m0_t", "float8_e8m0fnu")
"""A power of two: the scale of an MX format."""
MXFP8, MXFP8_E5M2, MXFP4 = (
    element._replace(name=name, code=FP16.code, is_mx=True)
    for name, element in (("mxfp8", E4M3), ("mxfp8_e5m2", E5M2), ("mxfp4", E2M1))
)

INPUT_DTYPES = {dtype.name: dtype for dtype in (FP16, BF16, INT8)}
"""The types that the harness has a number for."""
OPERAND_DTYPES = INPUT_DTYPES | {dtype.name: dtype for dtype in (INT4, MXFP8, MXFP8_E5M2, MXFP4)}
"""The choices for a spec's `dtypes`."""
DTYPES = INPUT_DTYPES | {dtype.name: dtype for dtype in (FP32, INT32, UINT8, INT4, E4M3, E5M2, E2M1, HIF8, E8M0)}
