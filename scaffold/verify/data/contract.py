"""What an operator promises: its tensors, the inputs to try, and the outputs that must come of them.

Everything that draws inputs or judges outputs goes through a Contract, whoever wrote the operator.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from scaffold.model.dtypes import UINT8, DType
from scaffold.model.lazy import Arrays
from scaffold.model.maths.bounds import Bounded, around
from scaffold.model.operator import Operator
from scaffold.model.patterns.experts import Routing
from scaffold.model.reference import golden, inputs
from scaffold.model.reference.tolerance import accepted, tolerance
from scaffold.model.sizes import Condition, Workload
from scaffold.model.storage import Storage
from scaffold.model.tensors import Tensor
from scaffold.verify.cases.case import Case
from scaffold.verify.data.user_code import UserReference, load_custom


class Trial(NamedTuple):
    """All that decides one run's data."""

    workload: Workload
    dtype: DType
    exact: bool
    routing: Routing = Routing.UNEVEN
    scalars: Mapping[str, float] = {}


class Contract(ABC):
    tensors: tuple[Tensor, ...]
    slots: tuple[Tensor | None, ...]
    """In the order in which the kernel gets them. None is a place that no tensor has."""
    conditions: tuple[Condition, ...]
    """The conditions on the sizes. Where one is broken, the operator promises nothing."""
    scalars: Mapping[str, float] = MappingProxyType({})
    """The default of each scalar."""
    has_ranks = True
    """False for an operator on one device, whose faults name no rank."""
    chooses_inputs = False
    """Whether the user's code chooses the inputs, and so may give all ranks the same ones."""

    @property
    def input_tensors(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if not tensor.is_output)

    @property
    def output_tensors(self) -> tuple[Tensor, ...]:
        return tuple(tensor for tensor in self.tensors if tensor.is_output)

    @abstractmethod
    def memory_needed(self, trial: Trial) -> int:
        """About how many bytes it takes to run and compare."""

    @abstractmethod
    def dtype_of(self, tensor: Tensor, trial: Trial) -> DType: ...

    @abstractmethod
    def inputs(self, trial: Trial, seed: int) -> list[Arrays]:
        """For each rank, in logical shapes and in each tensor's own type."""

    @abstractmethod
    def expected(self, trial: Trial, inputs: list[Arrays]) -> list[golden.Outputs]:
        """For each rank. An output may have fewer rows than its tensor: the others are not written."""

    def accepted(self, tensor: Tensor, trial: Trial, expected: Bounded) -> Bounded:
        """The range in which each element must lie. One whose range is NaN cannot be judged."""
        return expected

    def storage(self, tensor: Tensor, trial: Trial) -> Storage:
        return Storage(tensor, self.dtype_of(tensor, trial), trial.workload)

    def title(self, tensor: Tensor) -> str:
        """What a report calls it."""
        return tensor.name.upper()

    def other_scalars(self) -> Mapping[str, float]:
        """Values that are not the defaults."""
        return {}

    def trial_of(self, case: Case) -> Trial:
        """The harness cannot pass scalars, so only the example's cases try other values than the defaults."""
        scalars = self.scalars if case.tiling else self.other_scalars()
        return Trial(case.workload, case.dtype, case.exact, case.routing, scalars)


class SpecContract(Contract):
    """What a spec's pattern, maths and reference promise, for a generated or a hand-written operator."""

    def __init__(self, operator: Operator, root: Path, spec_file: Path, *, strict: bool) -> None:
        """`strict` holds the operator to the roundings of the generated code."""
        self.tensors, self._operator, self._strict = operator.tensors, operator, strict
        self.slots, self.conditions = operator.slots, operator.shape_conditions
        self.scalars = dict(operator.maths.scalars)
        self._custom = load_custom(root, operator)
        path = spec_file.parent / operator.reference
        shown_as = str(path.relative_to(root) if path.is_relative_to(root) else path)
        self._reference = UserReference(path, shown_as, operator) if operator.reference else None
        self.chooses_inputs = bool(self._reference and self._reference.chooses_inputs)

    def dtype_of(self, tensor: Tensor, trial: Trial) -> DType:
        return self._operator.dtype_of(tensor, trial.dtype)

    def memory_needed(self, trial: Trial) -> int:
        """Each value is in the device, on its rank's host, in the simulator's records, and here as stored and fp32."""
        ranges = 20 * bool(self._operator.vector_passes)  # The two ends of each output, and the product with its own.
        return trial.workload.ranks * sum(
            math.prod(tensor.dims(trial.workload))
            * (self.dtype_of(tensor, trial).bits // 2 + 8 + ranges * tensor.is_output)
            for tensor in self.tensors
        )

    def other_scalars(self) -> Mapping[str, float]:
        return inputs.other_scalars(self._operator)

    def inputs(self, trial: Trial, seed: int) -> list[Arrays]:
        drawn = inputs.make_inputs(self._operator, trial.workload, trial.dtype, seed, trial.exact, trial.routing)
        return self._reference.inputs(drawn, trial.scalars, seed, trial.workload) if self._reference else drawn

    def expected(self, trial: Trial, inputs: list[Arrays]) -> list[golden.Outputs]:
        operator, exact = self._operator, self._is_exact(trial)
        outputs: list[golden.Outputs] = [{} for _ in inputs]
        if operator.follows_pattern:
            outputs = golden.expected(operator, inputs, trial.dtype, exact, trial.scalars, self._custom)
        if self._reference:
            t = tolerance(operator, trial.dtype, trial.workload.ranks)
            if not operator.vector_passes and not exact:
                outputs = [{name: around(each.value, "fp32", t) for name, each in rank.items()} for rank in outputs]
            needed = [tensor.name for tensor in operator.outputs if tensor.name not in outputs[0]]
            types = {tensor.name: self.dtype_of(tensor, trial).name for tensor in operator.outputs}
            for rank, given in zip(
                outputs, self._reference.outputs(inputs, trial.scalars, trial.workload, needed), strict=True
            ):
                for name, values in given.items():
                    rank[name] = Bounded(values) if types[name] == UINT8.name else around(values, types[name], t, exact)
        return outputs

    def accepted(self, tensor: Tensor, trial: Trial, expected: Bounded) -> Bounded:
        if tensor.element == UINT8:  # Packed bytes have no tolerance.
            return expected
        exact, ranks = self._is_exact(trial), trial.workload.ranks
        return accepted(self._operator, tensor, expected, trial.dtype, ranks, exact=exact, strict=self._strict)

    def _is_exact(self, trial: Trial) -> bool:
        """Inputs that the user chooses need not be small whole numbers, unless they are such as masks and indices."""
        replaced = self._reference.replaced if self._reference else set()
        return trial.exact and all(
            each.name not in replaced or (each not in self.tensors[:2] and self._operator.is_integer(each))
            for each in self.tensors
        )
