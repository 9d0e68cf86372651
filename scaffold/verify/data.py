"""One case's input files, and the comparison of what came back with the reference."""

from __future__ import annotations

import contextlib
import math
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scaffold.errors import BadInput, Problem
from scaffold.model.inputs import from_stored, other_scalars, to_stored
from scaffold.model.operator import Operator
from scaffold.model.tensors import Tensor
from scaffold.verify.cases import Case
from scaffold.verify.compare import compare_with_range
from scaffold.verify.contract import Contract, Trial
from scaffold.verify.results import Fault

_GIB = 1 << 30


def trial_of(operator: Operator, case: Case) -> Trial:
    """The harness cannot pass scalars, so only the example's cases try other values than the defaults."""
    scalars = dict(operator.maths.scalars) if case.tiling else other_scalars(operator)
    return Trial(case.workload, case.dtype, case.exact, case.routing, scalars)


def refuse_if_too_large(operator: Operator, cases: list[Case]) -> None:
    available = _available_memory()
    ranges = 20 * bool(operator.vector_passes)  # The two ends of each output, and the product with its own.
    for case in (*cases, *(case.earlier for case in cases if case.earlier)):
        # Each value is in the device, on its rank's host, in the simulator's records, and here as stored and float32.
        needed = case.workload.ranks * sum(
            math.prod(tensor.dims(case.workload))
            * (4 * operator.dtype_of(tensor, case.dtype).size + 8 + ranges * tensor.is_output)
            for tensor in operator.tensors
        )
        if needed > available:
            cause = f"{case.id} needs about {needed / _GIB:,.1f} GiB of memory, and {available / _GIB:,.1f} are free."
            raise BadInput(Problem(cause, "Use a smaller shape or fewer ranks. --quick leaves out the spec's shapes."))


def _available_memory() -> int:
    bounds = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with contextlib.suppress(OSError, IndexError, ValueError):
        bounds.append(int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) * 1024)
    for container_limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            bounds.append(int(Path(container_limit).read_text()))
    return min(bounds)


class CaseData:
    """Writes the inputs into `folder`. It serves every case that has the same trial."""

    def __init__(self, operator: Operator, contract: Contract, trial: Trial, seed: int, folder: Path) -> None:
        self.trial = trial
        self._operator, self._contract, self._folder = operator, contract, folder
        inputs = contract.inputs(trial, seed)
        for rank, arrays in enumerate(inputs):
            for tensor in operator.inputs:
                to_stored(tensor, arrays[tensor.name], trial.workload).tofile(folder / tensor.file(rank))
        self._expected = contract.expected(trial, inputs)
        self._accepted: dict[tuple[str, int], NDArray[Any]] = {}

    def slots(self) -> Iterator[tuple[int, Tensor]]:
        """The outputs by their places in KernelParams: 0 is ptrC, and the custom pointers follow."""
        return ((slot, tensor) for slot, tensor in enumerate(self._operator.slots[2:]) if tensor and tensor.is_output)

    def size(self, tensor: Tensor) -> int:
        return math.prod(tensor.dims(self.trial.workload)) * self._dtype(tensor).itemsize

    def elements(self) -> Counter[tuple[str, bool]]:
        """For each output, how many of its elements the reference defines, and how many it does not."""
        counts: Counter[tuple[str, bool]] = Counter()
        for name, expected in (item for rank in self._expected for item in rank.items()):
            undefined = int(np.count_nonzero(np.isnan(expected.low)))
            counts.update({(name, True): expected.low.size - undefined, (name, False): undefined})
        return counts

    def check_driver(self, launches: int) -> list[Fault]:
        """The faults of the first launch that has any."""
        for launch in range(launches):
            faults = []
            for slot, tensor in self.slots():
                title = tensor.name.upper() + (" after a second launch on the same buffers" if launch else "")
                for rank in range(self.trial.workload.ranks):
                    path = self._folder / f"launch{launch}_rank{rank}_slot{slot}.bin"
                    faults.append(self._check_file(title, tensor, rank, path))
            if found := [fault for fault in faults if fault]:
                return found
        return []

    def check_example(self, *, shared_files: bool) -> list[Fault]:
        """`shared_files` allows the habit of hand-written examples: one file for all ranks."""
        faults = []
        for tensor in self._operator.outputs:
            title = tensor.name.upper()
            shared = self._shared(tensor)
            if shared_files and shared.is_file():
                faults += self._check_shared(title, tensor, shared)
            else:
                ranks = range(self.trial.workload.ranks)
                faults += [self._check_file(title, tensor, rank, self._folder / tensor.file(rank)) for rank in ranks]
        return [fault for fault in faults if fault]

    def known_files(self, *, shared_files: bool) -> set[str]:
        """The inputs, and the outputs that `check_example` compares."""
        operator, ranks = self._operator, range(self.trial.workload.ranks)
        shared = [tensor for tensor in operator.outputs if shared_files and self._shared(tensor).is_file()]
        own = {tensor.file(rank) for tensor in operator.tensors if tensor not in shared for rank in ranks}
        return own | {self._shared(tensor).name for tensor in shared}

    def _shared(self, tensor: Tensor) -> Path:
        return self._folder / tensor.file_pattern.replace("_{rank}", "")

    def _check_shared(self, title: str, tensor: Tensor, path: Path) -> list[Fault | None]:
        ranks = range(self.trial.workload.ranks)
        if path.stat().st_size == len(ranks) * self.size(tensor):
            parts = np.split(np.fromfile(path, self._dtype(tensor)), len(ranks))
            return [self._compare(title, tensor, rank, parts[rank]) for rank in ranks]
        # Whichever rank wrote last has left its own output.
        faults = [self._check_file(title, tensor, rank, path) for rank in ranks]
        return faults[:1] if all(faults) else []

    def _check_file(self, title: str, tensor: Tensor, rank: int, path: Path) -> Fault | None:
        if not path.is_file():
            return Fault("output", f"{title}: the program did not write {path.name}.", rank)
        if (size := path.stat().st_size) != self.size(tensor):
            return Fault("output", f"{title}: {path.name} has {size} bytes, and should have {self.size(tensor)}.", rank)
        return self._compare(title, tensor, rank, np.fromfile(path, self._dtype(tensor)))

    def _compare(self, title: str, tensor: Tensor, rank: int, flat: NDArray[Any]) -> Fault | None:
        # A second launch, and in a sweep every other tiling, mostly gives the very bytes that have passed already.
        if np.array_equal(flat.view(np.uint8), self._accepted.get((tensor.name, rank), ())):
            return None
        fault = self._against_reference(title, tensor, rank, flat)
        if fault is None:
            self._accepted[tensor.name, rank] = flat.view(np.uint8)
        return fault

    def _against_reference(self, title: str, tensor: Tensor, rank: int, flat: NDArray[Any]) -> Fault | None:
        want = self._contract.accepted(tensor, self.trial, self._expected[rank][tensor.name])
        return compare_with_range(title, rank, from_stored(tensor, flat, self.trial.workload)[: len(want.value)], want)

    def _dtype(self, tensor: Tensor) -> np.dtype[Any]:
        return self._contract.numpy_dtype(tensor, self.trial)
