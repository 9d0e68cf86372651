"""Element types."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class DType(NamedTuple):
    name: str
    size: int
    cpp: str
    numpy_name: str
    code: int | None = None
    """Its CocDataType number, for the types that the harness can dispatch on."""

    @property
    def enum(self) -> str:
        """Its CocDataType enumerator, which also ends a launch function's name."""
        return self.name.upper()

    @property
    def numpy(self) -> np.dtype[Any]:
        import numpy as np

        if self.numpy_name != "bfloat16":
            return np.dtype(self.numpy_name)
        import ml_dtypes  # It can take over a second to load.

        bfloat16: type[np.generic] = ml_dtypes.bfloat16
        return np.dtype(bfloat16)


FP16 = DType("fp16", 2, "half", "float16", 1)
BF16 = DType("bf16", 2, "bfloat16_t", "bfloat16", 27)
INT8 = DType("int8", 1, "int8_t", "int8", 2)
FP32 = DType("fp32", 4, "float", "float32")
INT32 = DType("int32", 4, "int32_t", "int32")
UINT8 = DType("uint8", 1, "uint8_t", "uint8")

INPUT_DTYPES = {dtype.name: dtype for dtype in (FP16, BF16, INT8)}
DTYPES = {**INPUT_DTYPES, FP32.name: FP32, INT32.name: INT32, UINT8.name: UINT8}
