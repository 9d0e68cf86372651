"""The harness's own tiling search under msprof, a few shapes at a time."""

from __future__ import annotations

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from scaffold.bench import msprof
from scaffold.bench.launch import profile
from scaffold.counting import Counted
from scaffold.estimate.output import shape_name
from scaffold.model.dtypes import DType
from scaffold.model.sizes import Comm, Workload
from scaffold.verify.backends import Backend
from scaffold.verify.launch.ranks import RanksFailed, free_address
from scaffold.verify.under_test import OperatorUnderTest

WARM_UPS = 10
CYCLES = 3
"""Timed launches of each tiling. Both counts are those of the harness's run.sh."""
_FORMAT_VERSION = 1


class Measurement(NamedTuple):
    microseconds: float
    m0: int
    comm: Comm


class ShapeResult(NamedTuple):
    workload: Workload
    timings: tuple[Measurement, ...] = ()
    """The fastest first. Empty if the shape failed."""
    error: str = ""


class Profiler:
    """Stores each shape's times under `folder` as soon as it has them, so that an interrupted run can resume."""

    def __init__(self, tested: OperatorUnderTest, backend: Backend, dtype: DType, profiler: str, folder: Path) -> None:
        self._tested, self._backend, self._dtype, self._profiler = tested, backend, dtype, profiler
        self._request = backend.request
        self._folder = folder.absolute()
        self._harness = backend.build(tested.harness([dtype], driver=False)).executable
        # Times are good only for the same code on the same devices.
        digest = hashlib.sha256(backend.run_environment.description.encode())
        for built in sorted(path for path in self._harness.parent.iterdir() if path.is_file()):
            digest.update(built.read_bytes())
        self._setup = digest.hexdigest()

    def measure(self, workloads: Sequence[Workload], batch_size: int, *, restart: bool) -> list[ShapeResult]:
        results = {each: stored for each in workloads if not restart and (stored := self._load(each))}
        if results:
            self._request.progress(
                f"{len(results)} of {len(workloads)} shapes were measured before; --restart repeats."
            )
        for ranks in dict.fromkeys(each.ranks for each in workloads):
            waiting = [each for each in workloads if each.ranks == ranks and each not in results]
            for start in range(0, len(waiting), batch_size):
                for result in self._survive(waiting[start : start + batch_size]):
                    results[result.workload] = result
                    self._store(result)
                    outcome = "failed" if result.error else f"{len(result.timings)} tilings timed"
                    line = f"{shape_name(result.workload)}: {outcome}"
                    self._request.progress(Counted(len(results), len(workloads), line, routine=not result.error))
        return [results[each] for each in workloads]

    def _survive(self, batch: Sequence[Workload]) -> Iterator[ShapeResult]:
        """One bad shape takes its batch down, so the batch is then run again one shape at a time."""
        folder = self._folder / "runs" / f"{self._dtype.name}-{shape_name(batch[0])}"
        try:
            yield from self._run(batch, folder)
        except (RanksFailed, msprof.Unreadable) as error:
            if len(batch) == 1:
                yield ShapeResult(batch[0], error=f"{error}\nThe logs are in {folder}.")
                return
            self._request.progress("The batch failed; running its shapes one at a time.")
            for workload in batch:
                yield from self._survive([workload])

    def _run(self, batch: Sequence[Workload], folder: Path) -> list[ShapeResult]:
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "output" / "tiling").mkdir(parents=True)
        keys = [(w.m, w.k, w.n, int(w.trans_a), int(w.trans_b)) for w in batch]
        lines = (",".join(map(str, row)) for row in (msprof.SHAPE_COLUMNS, *keys))
        (folder / "shapes.csv").write_text("\n".join(lines) + "\n")
        first, address, abbr = batch[0], free_address(), self._tested.operator.names.abbr
        devices = ",".join(map(str, self._backend.devices[: first.ranks]))
        # msprof splits these at spaces, so the paths among them are relative.
        what = f"{address} {first.m} {first.n} {first.k} 0 {len(batch)} . shapes.csv {WARM_UPS} {CYCLES} {devices}"
        arguments = [f"{abbr} {self._dtype.code} {first.ranks} {rank} {what}" for rank in range(first.ranks)]
        environment = {**self._backend.environment(folder), "SEARCH_PARAMS": "1"}
        profile(self._profiler, self._harness, arguments, folder, environment, self._request.timeout * len(batch))

        tried = msprof.tilings_tried(folder)
        if list(tried) != keys:
            raise msprof.Unreadable("The harness tried no tiling: it failed, or the operator's check refuses them all.")
        launches = sum(WARM_UPS + CYCLES * len(tilings) for tilings in tried.values())
        per_rank = [msprof.task_durations(folder / f"rank{rank}", launches) for rank in range(first.ranks)]
        means = iter([fmean(launch) for launch in zip(*per_rank, strict=True)])
        results = []
        for workload, tilings in zip(batch, tried.values(), strict=True):
            for _ in range(WARM_UPS):
                next(means)
            timings = [Measurement(fmean([next(means) for _ in range(CYCLES)]), *tiling) for tiling in tilings]
            results.append(ShapeResult(workload, tuple(sorted(timings))))
        return results

    def _path(self, workload: Workload) -> Path:
        return self._folder / "measured" / f"{self._dtype.name}-{shape_name(workload)}.json"

    def _store(self, result: ShapeResult) -> None:
        path = self._path(result.workload)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"version": _FORMAT_VERSION, "setup": self._setup, "timings": result.timings}))

    def _load(self, workload: Workload) -> ShapeResult | None:
        """None for a shape that is new, stale or failed, or whose file an interruption cut short."""
        try:
            stored = json.loads(self._path(workload).read_text())
            timings = tuple(Measurement(float(time), m0, Comm(*comm)) for time, m0, comm in stored["timings"])
            usable = timings and (stored["version"], stored["setup"]) == (_FORMAT_VERSION, self._setup)
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return ShapeResult(workload, timings) if usable else None
