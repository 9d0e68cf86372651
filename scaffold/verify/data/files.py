"""One case's input files, and the comparison of what came back with the reference."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scaffold.errors import BadInput, Problem
from scaffold.model.lazy import Arrays
from scaffold.model.storage import Storage
from scaffold.model.tensors import Tensor
from scaffold.verify.cases.case import Case
from scaffold.verify.data.compare import compare_with_range
from scaffold.verify.data.contract import Contract, Trial
from scaffold.verify.data.dump import Named, write_ranks
from scaffold.verify.results import Fault

_GIB = 1 << 30


def refuse_if_too_large(contract: Contract, cases: list[Case]) -> None:
    available = _available_memory()
    for case in (*cases, *(case.earlier for case in cases if case.earlier)):
        if (needed := contract.memory_needed(contract.trial_of(case))) > available:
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


def _alike(inputs: list[Arrays], tensor: Tensor) -> bool:
    return "_{rank}" in tensor.stem and all(
        np.array_equal(rank[tensor.name], inputs[0][tensor.name]) for rank in inputs
    )


class CaseData:
    """Writes the inputs into `folder`. It serves every case that has the same trial."""

    def __init__(self, contract: Contract, trial: Trial, seed: int, folder: Path) -> None:
        if broken := [each for each in contract.conditions if not each.formula.evaluate(trial.workload.variables)]:
            raise BadInput(*(Problem(f"This shape cannot run: {each.message}.", "Choose another.") for each in broken))
        self.trial, self._contract, self._folder = trial, contract, folder
        inputs = contract.inputs(trial, seed)
        for rank, arrays in enumerate(inputs):
            for tensor in contract.input_tensors:
                self._storage(tensor).write(arrays[tensor.name], folder / tensor.file(rank))
        self._shared_inputs = [
            each for each in contract.input_tensors if contract.chooses_inputs and _alike(inputs, each)
        ]
        """The inputs that are the same on all ranks. A hand-written host class may read one file for all of them."""
        for tensor in self._shared_inputs:
            self._storage(tensor).write(inputs[0][tensor.name], self._shared(tensor))
        self._expected = contract.expected(trial, inputs)
        self._accepted: dict[tuple[str, int], NDArray[Any]] = {}
        self._judged: dict[tuple[str, int], NDArray[Any] | None] = {}
        """The bytes of each output as it was last compared. None where the file for all ranks is another rank's."""
        self.is_wrong = False
        """Whether an output of the last case was wrong."""

    def clear_outputs(self) -> None:
        """Deletes the output files before the next case of the harness."""
        self._judged, self.is_wrong = {}, False
        ranks = range(self.trial.workload.ranks)
        of_example = (self._folder / tensor.file(rank) for tensor in self._contract.output_tensors for rank in ranks)
        for output in (*self._folder.glob("launch*"), *of_example):
            output.unlink(missing_ok=True)

    def slots(self) -> Iterator[tuple[int, Tensor]]:
        """The outputs by their places in KernelParams: 0 is ptrC, and the custom pointers follow."""
        return ((slot, tensor) for slot, tensor in enumerate(self._contract.slots[2:]) if tensor and tensor.is_output)

    def size(self, tensor: Tensor) -> int:
        return self._storage(tensor).size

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
                title = self._contract.title(tensor) + (" after a second launch on the same buffers" if launch else "")
                for rank in range(self.trial.workload.ranks):
                    faults.append(self._check_file(title, tensor, rank, self._driver_file(launch, rank, slot)))
            if found := [fault for fault in faults if fault]:
                self.is_wrong = True
                return found
        return []

    def check_example(self, *, shared_files: bool = False) -> list[Fault]:
        """`shared_files` allows the habit of hand-written examples: one file for all ranks."""
        faults = []
        for tensor in self._contract.output_tensors:
            title = self._contract.title(tensor)
            shared = self._shared(tensor)
            if shared_files and shared.is_file():
                faults += self._check_shared(title, tensor, shared)
            else:
                ranks = range(self.trial.workload.ranks)
                faults += [self._check_file(title, tensor, rank, self._folder / tensor.file(rank)) for rank in ranks]
        return [fault for fault in faults if fault]

    def known_files(self, *, shared_files: bool) -> set[str]:
        """The inputs, and the outputs that `check_example` compares."""
        contract, ranks = self._contract, range(self.trial.workload.ranks)
        shared = [tensor for tensor in contract.output_tensors if shared_files and self._shared(tensor).is_file()]
        own = {tensor.file(rank) for tensor in contract.tensors if tensor not in shared for rank in ranks}
        return own | {self._shared(tensor).name for tensor in (*shared, *self._shared_inputs)}

    def dump(self, folder: Path) -> Path:
        return write_ranks(folder, map(self._arrays, range(self.trial.workload.ranks)))

    def _arrays(self, rank: int) -> Named:
        """Rows that the kernel need not write are zero in both. An output that the program did not give is left out."""
        workload = self.trial.workload
        arrays = {name: np.array(value, np.float32) for name, value in self.trial.scalars.items()}
        for tensor in self._contract.tensors:
            key = (tensor.name, rank)
            flat = self._judged[key] if key in self._judged else self._unjudged(tensor, rank)
            if flat is not None:
                arrays[tensor.name] = self._storage(tensor).from_bytes(flat).copy()
            if tensor.is_output:
                expected = self._expected[rank][tensor.name].value
                arrays[f"expected_{tensor.name}"] = whole = np.zeros(tensor.dims(workload), np.float32)
                whole[: len(expected)] = expected
                arrays.get(tensor.name, whole)[len(expected) :] = 0
        return arrays

    def _unjudged(self, tensor: Tensor, rank: int) -> NDArray[Any] | None:
        """An input, or an output of a run that failed before its comparison."""
        slots = [slot for slot, each in self.slots() if each is tensor]
        for path in (self._folder / tensor.file(rank), *(self._driver_file(0, rank, slot) for slot in slots)):
            if path.is_file() and path.stat().st_size == self.size(tensor):
                return np.fromfile(path, np.uint8)
        return None

    def _driver_file(self, launch: int, rank: int, slot: int) -> Path:
        return self._folder / f"launch{launch}_rank{rank}_slot{slot}.bin"

    def _shared(self, tensor: Tensor) -> Path:
        return self._folder / tensor.file_pattern.replace("_{rank}", "")

    def _check_shared(self, title: str, tensor: Tensor, path: Path) -> list[Fault | None]:
        ranks = range(self.trial.workload.ranks)
        if path.stat().st_size == len(ranks) * self.size(tensor):
            parts = np.split(np.fromfile(path, np.uint8), len(ranks))
            return [self._compare(title, tensor, rank, parts[rank]) for rank in ranks]
        # Whichever rank wrote last has left its own output.
        faults = [self._check_file(title, tensor, rank, path) for rank in ranks]
        if all(faults):
            return faults[:1]
        self._judged.update({(tensor.name, rank): None for rank in ranks if faults[rank]})
        return []

    def _check_file(self, title: str, tensor: Tensor, rank: int, path: Path) -> Fault | None:
        if not path.is_file():
            return Fault("output", f"{title}: the program did not write {path.name}.", rank)
        if (size := path.stat().st_size) != self.size(tensor):
            return Fault("output", f"{title}: {path.name} has {size} bytes, and should have {self.size(tensor)}.", rank)
        return self._compare(title, tensor, rank, np.fromfile(path, np.uint8))

    def _compare(self, title: str, tensor: Tensor, rank: int, flat: NDArray[Any]) -> Fault | None:
        # A second launch, and in a sweep every other tiling, mostly gives the very bytes that have passed already.
        accepted = self._accepted.get((tensor.name, rank))
        if accepted is not None and np.array_equal(flat, accepted):
            self._judged[tensor.name, rank] = accepted
            return None
        self._judged[tensor.name, rank] = flat
        fault = self._against_reference(title, tensor, rank, flat)
        if fault is None:
            self._accepted[tensor.name, rank] = flat
        return fault

    def _against_reference(self, title: str, tensor: Tensor, rank: int, flat: NDArray[Any]) -> Fault | None:
        want = self._contract.accepted(tensor, self.trial, self._expected[rank][tensor.name])
        got = self._storage(tensor).from_bytes(flat)[: len(want.value)]
        return compare_with_range(title, rank if self._contract.has_ranks else None, got, want)

    def _storage(self, tensor: Tensor) -> Storage:
        return self._contract.storage(tensor, self.trial)
