"""`verify --against`: runs another example, then the operator on the same inputs, and compares their outputs."""

from __future__ import annotations

import tempfile
import time
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from scaffold.checkout import Checkout
from scaffold.errors import BadInput, Location, Problem
from scaffold.model.lazy import Arrays
from scaffold.model.maths.bounds import Bounded
from scaffold.model.operator import Operator
from scaffold.model.reference.tolerance import tolerance
from scaffold.model.sizes import Workload
from scaffold.spec.shapes import read_shapes
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.data.compare import compare_with_range
from scaffold.verify.data.contract import Contract, SpecContract, Trial
from scaffold.verify.data.dump import Named
from scaffold.verify.data.user_code import UserReference
from scaffold.verify.launch.execution import Execution
from scaffold.verify.request import Request
from scaffold.verify.results import Fault, OperatorResult, Verdict, VerifyReport
from scaffold.verify.scratch import scratch_folder, scratch_space
from scaffold.verify.under_test import OperatorUnderTest, find_operators

_T = TypeVar("_T")
_Pairs = Mapping[int, tuple[np.ndarray, np.ndarray]]
"""By rank: the operator's output, and the other example's."""
_SHAPE = (296, 512, 1024)
"""Ragged along M only, since many of CATCCOS's examples stop at a ragged N or K."""
_FLAG = Location("--against")


class _GivenInputs(SpecContract):
    given: Sequence[Arrays]

    def inputs(self, trial: Trial, seed: int) -> list[Arrays]:
        types = {tensor.name: self.dtype_of(tensor, trial) for tensor in self.input_tensors}
        return [{name: dtype.cast(rank[name]) for name, dtype in types.items()} for rank in self.given]

    def other_scalars(self) -> Mapping[str, float]:
        return {name: float(self.given[0].get(name, default)) for name, default in self.scalars.items()}


@dataclass(frozen=True)
class _WithInputs(OperatorUnderTest):
    given: Sequence[Arrays] = ()

    def contract(self, *, strict: bool) -> Contract:
        contract = _GivenInputs(self.operator, self.checkout.root, self.spec_file, strict=strict and self.generated)
        contract.given = self.given
        return contract


def verify_against(names: Sequence[str], request: Request) -> VerifyReport:
    started, checkout = time.monotonic(), Checkout.find(request.root)
    assert request.against
    found = find_operators(checkout, names, request.spec)
    if len(found) > 1:
        raise BadInput(Problem("This is for one operator, and there are several.", "Name one.", _FLAG))
    (ours,), (theirs,) = found, find_operators(checkout, [request.against])
    results = [_compare(ours, theirs, workload, request) for workload in _workloads(ours, theirs, request)]
    joined = OperatorResult(
        ours.name,
        spec=ours.summary,
        cases=_merged(each.cases for each in results),
        faults=_merged(each.faults for each in results),
        notes=_merged(each.notes for each in results),
        unchecked=_merged(each.unchecked for each in results),
        warnings=_merged(each.warnings for each in results),
    )
    environment = choose_backend(request, ours.operator).run_environment
    return VerifyReport(environment, request.seed, (joined,), time.monotonic() - started, request.narrowed_by)


def _merged(groups: Iterable[Sequence[_T]]) -> tuple[_T, ...]:
    items = [item for group in groups for item in group]
    return tuple(item for index, item in enumerate(items) if item not in items[:index])


def _workloads(ours: OperatorUnderTest, theirs: OperatorUnderTest, request: Request) -> Iterator[Workload]:
    """The other example's, at the nearest sizes that both specs allow."""
    both = theirs.operator._replace(requires=(*theirs.operator.requires, *ours.operator.shape_conditions))
    rows = read_shapes(request.shapes, needs_k=ours.operator.pattern.multiplies) if request.shapes else ()
    shapes = [(row.m, row.n, row.k) for row in rows] or [_SHAPE]
    planner = Planner(both, both.arch.cores)
    yield from dict.fromkeys(planner.near(*shape, ranks) for ranks in request.ranks or (2,) for shape in shapes)


def _compare(
    ours: OperatorUnderTest, theirs: OperatorUnderTest, workload: Workload, request: Request
) -> OperatorResult:
    # Its races are for `verify` of that example to report. Here only its values count.
    their_case = Case(
        workload, theirs.operator.dtypes[0], False, None if theirs.arguments else theirs.operator.tiling()
    )
    result, their_arrays = _run(theirs, their_case, replace(request, checks=False))
    if result.verdict is not Verdict.PASSED:
        faults = [*result.faults, *(fault for case in result.cases for fault in case.faults)]
        reason = faults[0].message.partition("\n")[0] if faults else " ".join(result.notes)
        return OperatorResult(ours.name, unchecked=(f"{theirs.name} does not pass {their_case.id} itself: {reason}",))
    if theirs.operator.reference:
        path = theirs.spec_file.parent / theirs.operator.reference
        their_arrays = UserReference(path, str(path), theirs.operator).logical(their_arrays)

    case = _suitable_case(ours, theirs, their_case, ChainMap(*their_arrays))
    result, arrays = _run(
        _WithInputs(ours.checkout, ours.operator, ours.generated, ours.spec_file, given=their_arrays), case, request
    )
    if result.verdict is not Verdict.PASSED:
        return replace(result, cases=tuple(replace(each, rerun="") for each in result.cases))
    faults, notes = [], [f"{theirs.name} ran first, without the simulator's checks, and matched its own reference."]
    # Each may be as far from the exact value as its own tolerance allows.
    room = tolerance(ours.operator, case.dtype, workload.ranks)
    room += tolerance(theirs.operator, their_case.dtype, workload.ranks)
    for tensor in ours.operator.outputs:
        name, dtype = tensor.name, ours.operator.dtype_of(tensor, case.dtype)
        # Some examples keep the output of only one rank.
        pairs = {rank: (arrays[rank][name], other[name]) for rank, other in enumerate(their_arrays) if name in other}
        if not pairs:
            notes.append(f"{theirs.name} has no {name}, so that was compared only with NumPy.")
            continue
        allowed = 0 if dtype.is_integer or dtype.is_small_float else room
        faults += _differences(f"{name.upper()} against {theirs.name}", pairs, allowed)
        notes.append(f"{case.problem}: {_likeness(name, pairs)}")
    verdict = Verdict.FAILED if faults else Verdict.PASSED
    judged = replace(result.cases[0], verdict=verdict, faults=tuple(faults), rerun="")
    return replace(result, cases=(judged,), notes=(*notes, *result.notes))


def _run(tested: OperatorUnderTest, case: Case, request: Request) -> tuple[OperatorResult, list[Arrays]]:
    """The result, and each rank's inputs and outputs if it passed."""
    with scratch_space():
        scratch = tempfile.TemporaryDirectory(prefix="against-", dir=scratch_folder("runs"))
    with scratch:
        backend = choose_backend(replace(request, dump=Path(scratch.name), against=None, shapes=None), tested.operator)
        result = Execution(tested, backend, inspects=tested.generated).run([case])
        files = [Path(scratch.name, case.id, f"rank_{rank}.npz") for rank in range(case.workload.ranks)]
        arrays = [dict(np.load(file)) for file in files] if result.verdict is Verdict.PASSED else []
    return replace(result, cases=tuple(replace(each, dump=None) for each in result.cases)), arrays


def _suitable_case(ours: OperatorUnderTest, theirs: OperatorUnderTest, their_case: Case, given: Named) -> Case:
    """The operator's case for the same tensors. The example's main.cpp runs it where it can."""
    op, sizes = ours.operator, their_case.workload
    wanted = theirs.operator.output_dtype(their_case.dtype)
    dtype = next((each for each in op.dtypes if op.output_dtype(each) == wanted), op.dtypes[0])
    case = Case(op.workload(*sizes[:4]), dtype, False)
    if op.pattern.grouped and sizes.experts:
        case = case.with_experts(sizes.experts // sizes.ranks)
    planner = Planner(op, op.arch.cores)
    if case.other_experts or dtype != op.dtypes[0] or not ours.arguments:
        case = case._replace(tiling=planner.chosen(case.workload, dtype))
    if problems := [*planner.objections(case), *_mismatches(op, case, given)]:
        hint = "Name an example with the same tensors. If it packs them, its reference needs a function `logical`."
        raise BadInput(*(Problem(f"{ours.name} does not fit {theirs.name}: {each}.", hint, _FLAG) for each in problems))
    return case


def _mismatches(op: Operator, case: Case, given: Named) -> Iterator[str]:
    for tensor in op.tensors:
        values, dims, dtype = given.get(tensor.name), tensor.dims(case.workload), op.dtype_of(tensor, case.dtype)
        if values is None:
            yield from [f"that has no tensor {tensor.name}"] * (not tensor.is_output or tensor is op.outputs[0])
        elif values.shape != dims:
            yield f"{tensor.name} is {list(dims)} here and {list(values.shape)} there"
        elif not np.array_equal(dtype.cast(values).astype(np.float64), values, equal_nan=True):
            yield f"{tensor.name} is {dtype.name} here, which cannot hold its values there"


def _differences(title: str, pairs: _Pairs, room: float) -> Iterator[Fault]:
    for rank, (own, other) in pairs.items():
        wanted = other.astype(np.float64)
        reach = room * np.maximum(1, np.abs(np.nan_to_num(wanted, posinf=0, neginf=0)))
        if fault := compare_with_range(title, rank, own, Bounded(wanted, wanted - reach, wanted + reach)):
            yield fault


def _likeness(name: str, pairs: _Pairs) -> str:
    own, other = (np.stack(side).astype(np.float64) for side in zip(*pairs.values(), strict=True))
    unequal = own != other
    ranks = f"on rank{'s' * (len(pairs) > 1)} {', '.join(map(str, pairs))}"
    if not unequal.any():
        return f"All of {name} is equal, {ranks}."
    largest = np.abs(own[unequal] - other[unequal]).max()
    return f"{unequal.sum():,} of {own.size:,} values of {name} differ, {ranks}, by {largest:.3g} at most."
