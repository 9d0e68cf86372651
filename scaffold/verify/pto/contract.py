"""What a PTO GEMM promises."""

from __future__ import annotations

import math

import numpy as np

from scaffold.model.dtypes import INT8, DType
from scaffold.model.lazy import Arrays
from scaffold.model.maths.bounds import Bounded
from scaffold.model.pto.gemm import Gemm
from scaffold.model.reference.golden import Outputs
from scaffold.model.sizes import Condition, Workload
from scaffold.model.tensors import Tensor, shape
from scaffold.verify.data.contract import Contract, Trial

_SUM_ERROR = 2.0**-18
"""The error of adding in fp32 in any order, relative to the sum of the products' magnitudes."""


class GemmContract(Contract):
    """The tensors are a, b, bias and out. A column-major operand keeps its PyTorch name, such as b_dn, for its file."""

    has_ranks = False

    def __init__(self, gemm: Gemm) -> None:
        self._gemm = gemm
        a, b, *bias = gemm.inputs
        self.tensors = self.slots = (
            Tensor("a", shape("m", "k"), a.dtype, "", "", transposed_by="trans_a", stem=a.name),
            Tensor("b", shape("k", "n"), b.dtype, "", "", transposed_by="trans_b", stem=b.name),
            *(Tensor(each.name, shape("n"), each.dtype, "", "", stem=each.name) for each in bias),
            Tensor("out", shape("m", "n"), gemm.out_dtype, "", "", is_output=True, stem="out"),
        )
        self.conditions = tuple(
            Condition.of(f"{side} == {size}", f"the kernel is compiled for {side.upper()} = {size}", "shape")
            for side, size in gemm.shape._asdict().items()
        )
        m, k, n = gemm.shape
        self.trial = Trial(Workload(m, n, k, 1, a.transposed, b.transposed), gemm.dtype, exact=False)
        """The only trial, since the kernel is compiled for one shape and type."""

    def dtype_of(self, tensor: Tensor, trial: Trial) -> DType:
        assert isinstance(tensor.element, DType)
        return tensor.element

    def title(self, tensor: Tensor) -> str:
        return tensor.name

    def memory_needed(self, trial: Trial) -> int:
        """The reference holds at least two float64 copies of each tensor."""
        return 16 * sum(math.prod(tensor.dims(trial.workload)) for tensor in self.tensors)

    def inputs(self, trial: Trial, seed: int) -> list[Arrays]:
        rng, arrays = np.random.default_rng(seed), {}
        for tensor in self.input_tensors:
            count, stored = math.prod(tensor.dims(trial.workload)), self.storage(tensor, trial)
            flat = rng.integers(-128, 128, count) if trial.dtype == INT8 else rng.uniform(-1, 1, count)
            arrays[tensor.name] = stored.from_bytes(stored.dtype.cast(flat).view(np.uint8))
        return [arrays]

    def expected(self, trial: Trial, inputs: list[Arrays]) -> list[Outputs]:
        a, b, *bias = (inputs[0][tensor.name].astype(np.float64) for tensor in self.input_tensors)
        want = a @ b + sum(bias)
        if self._gemm.relu:
            want = np.maximum(want, 0)
        if trial.dtype == INT8:
            return [{"out": Bounded(want)}]
        import ml_dtypes  # Every `verify` imports this module, and most need no bf16 at first.

        limits = ml_dtypes.finfo(self._gemm.out_dtype.numpy)  # type: ignore[no-untyped-call]
        rounding = float(limits.eps) * np.maximum(np.abs(want), float(limits.tiny))
        allowed = rounding + _SUM_ERROR * (np.abs(a) @ np.abs(b) + sum(map(np.abs, bias)))
        return [{"out": Bounded(want, want - allowed, want + allowed)}]
