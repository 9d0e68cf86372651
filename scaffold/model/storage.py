"""Between a tensor's logical array and its bytes, as they lie in device memory and in its data file."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scaffold.model import formats
from scaffold.model.dtypes import HIF8, INT4, DType
from scaffold.model.sizes import Workload
from scaffold.model.tensors import Layout, Tensor


class Storage(NamedTuple):
    """One tensor in one run. Its logical array has the tensor's own shape and the type `dtype.numpy`."""

    tensor: Tensor
    dtype: DType
    workload: Workload

    @property
    def size(self) -> int:
        """In bytes."""
        return self.tensor.byte_size(self.dtype).evaluate({**self.workload.variables, "transB": self.workload.trans_b})

    def to_bytes(self, values: np.ndarray) -> np.ndarray:
        """Rounds the values if they have another type."""
        held = self.dtype.cast(values)
        codes = formats.nearest_codes(held, HIF8.name) if self.dtype == HIF8 else held.view(f"u{held.itemsize}")
        ordered = np.ascontiguousarray(self._laid_out(codes))
        return formats.packed(ordered) if self.dtype.bits == 4 else ordered.reshape(-1).view(np.uint8)

    def from_bytes(self, data: np.ndarray) -> np.ndarray:
        flat = formats.unpacked(data) if self.dtype.bits == 4 else data
        if self.dtype == HIF8:
            flat = formats.code_values(HIF8.name)[flat]
        elif self.dtype == INT4:
            flat = (flat.view(np.int8) ^ 8) - 8
        return self._logical(flat.view(self.dtype.numpy))

    def write(self, values: np.ndarray, path: Path) -> None:
        self.to_bytes(values).tofile(path)

    def read(self, path: Path) -> np.ndarray:
        return self.from_bytes(np.fromfile(path, np.uint8))

    def _laid_out(self, array: np.ndarray) -> np.ndarray:
        tensor = self.tensor
        return formats.laid_out(array, self.dtype.bits, tensor.layout.value, tensor.is_transposed(self.workload))

    def _logical(self, flat: np.ndarray) -> np.ndarray:
        dims = self.tensor.dims(self.workload)
        count = math.prod(dims)
        if self.tensor.layout is Layout.ND:
            if self.tensor.is_transposed(self.workload):
                return flat[:count].reshape(*dims[:-2], dims[-1], dims[-2]).swapaxes(-1, -2)
            return flat[:count].reshape(dims)
        # Laying out the numbers from 1 shows where each element lies. The padding gets 0.
        values = np.empty(count + 1, flat.dtype)
        values[self._laid_out(np.arange(1, count + 1).reshape(dims)).ravel()] = flat
        return values[1:].reshape(dims)
