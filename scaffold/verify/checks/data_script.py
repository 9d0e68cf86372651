"""Runs a generated example's data script, and holds what it writes and what it accepts against our own reference."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scaffold.errors import Location
from scaffold.model.maths.bounds import Bounded
from scaffold.model.reference.golden import Outputs
from scaffold.model.reference.tolerance import tolerance
from scaffold.model.storage import Storage
from scaffold.model.tensors import Tensor
from scaffold.verify.cases.case import Case
from scaffold.verify.cases.planner import Planner
from scaffold.verify.data.compare import compare_with_range
from scaffold.verify.data.contract import Trial
from scaffold.verify.results import Fault
from scaffold.verify.scratch import scratch_folder, scratch_space
from scaffold.verify.under_test import OperatorUnderTest

_LINES_SHOWN = 6


class _Wrong(Exception):
    """What the script did wrong, as a sentence."""


def script_path(tested: OperatorUnderTest) -> str:
    return f"{tested.operator.names.example_dir}/scripts/gen_data.py"


def check_script(tested: OperatorUnderTest, planner: Planner, ranks: int, timeout: float) -> list[Fault]:
    """With the dtype and layout that run.sh uses, and then with the last of each."""
    op = tested.operator
    choices = dict.fromkeys((op.dtypes[index], op.transposes[index]) for index in (0, -1))
    for number, (dtype, transposes) in enumerate(choices):
        case = Case(planner.near(45, 37, 29, ranks, transposes), dtype, False)
        if planner.objections(case):
            case = case._replace(workload=planner.ragged(ranks, op.tiles[0], transposes))
        with scratch_space(), tempfile.TemporaryDirectory(dir=scratch_folder("runs")) as folder:
            run = _ScriptRun(tested, case, Path(folder), timeout)
            try:
                expected = run.generate()
                if number == 0:
                    run.judge(expected)
            except _Wrong as wrong:
                message = f"{wrong}\nIts arguments after the action: {' '.join(run.arguments)} FOLDER"
                return [Fault("script", message, sites=(Location(script_path(tested)),))]
    return []


class _ScriptRun:
    def __init__(self, tested: OperatorUnderTest, case: Case, folder: Path, timeout: float) -> None:
        self._tested, self._operator, self._case = tested, tested.operator, case
        self._folder, self._timeout = folder, timeout
        w = case.workload
        self.arguments = [f"{value:d}" for value in (case.dtype.code, w.ranks, w.m, w.n, w.k, w.trans_a, w.trans_b)]

    def generate(self) -> list[Outputs]:
        """Our outputs for the script's own inputs, so that it may draw them as it likes."""
        self._must_pass("generate", "The data script failed.")
        operator, workload = self._operator, self._case.workload
        trial = Trial(workload, self._case.dtype, False, scalars=dict(operator.maths.scalars))
        inputs = [{each.name: self._input(each, rank) for each in operator.inputs} for rank in range(workload.ranks)]
        try:
            expected = self._tested.contract(strict=False).expected(trial, inputs)
        except (ValueError, IndexError) as error:
            raise _Wrong(f"The data script's inputs do not fit together: {error}.") from error
        for rank, outputs in enumerate(expected):
            for tensor in operator.outputs:
                self._compare_golden(tensor, rank, outputs[tensor.name])
        return expected

    def judge(self, expected: list[Outputs]) -> None:
        """Its `compare` must accept right outputs, and notice one wrong value in each."""
        for rank, outputs in enumerate(expected):
            for tensor in self._operator.outputs:
                self._write(tensor, rank, outputs[tensor.name].value)
        self._must_pass("compare", "The data script's compare rejects right outputs.")
        for tensor in self._operator.outputs:
            rank = max(rank for rank, outputs in enumerate(expected) if outputs[tensor.name].value.size)
            right, corrupted = expected[rank][tensor.name].value, self._corrupted(expected[rank][tensor.name])
            if corrupted is None:
                continue
            self._write(tensor, rank, corrupted)
            if self._run("compare").returncode == 0:
                raise _Wrong(f"The data script's compare accepts a wrong value in {tensor.file(rank)}.")
            self._write(tensor, rank, right)

    def _corrupted(self, right: Bounded) -> NDArray[Any] | None:
        """With the last of its most certain elements moved towards the other sign. None if none is defined."""
        spread = np.nan_to_num(right.high - right.low, nan=np.inf).ravel()
        place = len(spread) - 1 - int(spread[::-1].argmin())
        if spread[place] == np.inf:
            return None
        corrupted, value = right.value.copy(), right.value.flat[place]
        size = max(1.0, float(np.nanmax(np.abs(np.where(np.isfinite(right.high), right.value, 0)))))
        corrupted.flat[place] -= np.copysign(size * max(1, 4 * self._tolerance()) + spread[place], value)
        return corrupted

    def _input(self, tensor: Tensor, rank: int) -> NDArray[Any]:
        stored = self._storage(tensor)
        return stored.from_bytes(self._read(tensor.file(rank), np.dtype(np.uint8), stored.size))

    def _compare_golden(self, tensor: Tensor, rank: int, expected: Bounded) -> None:
        name = f"golden_{tensor.name}_{rank}.bin"
        want = (
            expected.each(lambda values: values.swapaxes(-1, -2))
            if tensor.is_transposed(self._case.workload)
            else expected
        )
        got = self._read(name, np.dtype(np.float32), want.value.size).reshape(want.value.shape)
        # Both are float32, so they may differ by far less than a kernel's result may.
        with np.errstate(invalid="ignore"):
            allowed = want.widened(self._tolerance() / 2 * np.maximum(1, np.nan_to_num(np.abs(want.value), posinf=0)))
        if fault := compare_with_range(name, rank, got, allowed):
            raise _Wrong(f"The data script's golden result is not what the spec gives.\n{fault.message}")

    def _read(self, name: str, dtype: np.dtype[Any], elements: int) -> NDArray[Any]:
        path, wanted = self._folder / name, elements * dtype.itemsize
        if not path.is_file():
            raise _Wrong(f"The data script did not write {name}.")
        if (size := path.stat().st_size) != wanted:
            raise _Wrong(f"The data script's {name} has {size} bytes, and should have {wanted}.")
        return np.fromfile(path, dtype)

    def _write(self, tensor: Tensor, rank: int, values: NDArray[Any]) -> None:
        whole = np.zeros(tensor.dims(self._case.workload), values.dtype)
        whole[: len(values)] = values
        with np.errstate(all="ignore"):
            self._storage(tensor).write(whole, self._folder / tensor.file(rank))

    def _must_pass(self, action: str, complaint: str) -> None:
        if (done := self._run(action)).returncode:
            raise _Wrong("\n".join([complaint, *_tail(done.stdout)]))

    def _run(self, action: str) -> subprocess.CompletedProcess[bytes]:
        script = self._tested.checkout.root / script_path(self._tested)
        try:
            return subprocess.run(
                [sys.executable, "-B", script, action, *self.arguments, self._folder],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=self._timeout,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise _Wrong(f"The data script was still running after {self._timeout:g} s.") from error

    def _tolerance(self) -> float:
        return tolerance(self._operator, self._case.dtype, self._case.workload.ranks)

    def _storage(self, tensor: Tensor) -> Storage:
        return Storage(tensor, self._operator.dtype_of(tensor, self._case.dtype), self._case.workload)


def _tail(output: bytes) -> Iterator[str]:
    return (f"| {line}" for line in output.decode(errors="replace").splitlines()[-_LINES_SHOWN:])
