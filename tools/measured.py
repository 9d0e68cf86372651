"""The times that CATCCOS publishes for its two int8 AllGather kernels, and the recordings that stand for them."""

import contextlib
import csv
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scaffold.checkout import Checkout
from scaffold.estimate.timer import Refused, Timer
from scaffold.model.dtypes import INT8
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.sim.timing.costs import Chip, Costs
from scaffold.sim.timing.replay import Timing, replay

PLAIN, WITH_BIAS = "allgather_matmul_dequant", "allgather_matmul_dequant_bias"
_RANKS = 8
_INTERVALS = (1, 2, 4, 8)
_FIRST = Tiling(Tile(128, 256, 256, 256), Comm(interval=2, tile_m=128, block_m=128, data_split=4, npu_split=4))


class Row(NamedTuple):
    workload: Workload
    measured_us: float


def published(checkout: Checkout, example: str, chip: Chip) -> list[Row]:
    """The tables have a column for a transposed B, which these kernels' launch functions ignore."""
    (path,) = (checkout.root / "examples" / example / "performance_data").glob(
        f"catccos_*_{chip.name[-2:].upper()}.csv"
    )
    lines = path.read_text(encoding="ascii", errors="replace").replace("\t", ",").splitlines()
    return [
        Row(Workload(int(row["M"]), int(row["N"]), int(row["K"]), _RANKS), float(row["TotalTime(us)"]))
        for row in csv.DictReader(lines)
    ]


class Recordings:
    """Keeps the recordings of one example on one chip in a folder, so that other costs can be tried on them."""

    def __init__(self, timer: Timer, folder: Path) -> None:
        self._timer, self._folder = timer, folder

    def of(self, w: Workload, tiling: Tiling) -> Path:
        folder = self._of_workload(w) / "-".join(map(str, (tiling.tile.m, *tiling.comm)))
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with self._timer.record(w, INT8, tiling) as recorded:
                shutil.move(recorded, folder)
        return folder

    def forget(self, w: Workload) -> None:
        shutil.rmtree(self._of_workload(w))

    def best(self, w: Workload, costs: Costs) -> tuple[Tiling, Timing]:
        """The tables name no tiling, so each row is taken to have had the best of a few from the harness's search."""
        times: dict[Tiling, Timing] = {}

        def vary(changes: Callable[[Tiling], list[Tiling]]) -> Tiling:
            for tiling in changes(min(times, key=times.__getitem__, default=_FIRST)):
                with contextlib.suppress(Refused):
                    times[tiling] = times.get(tiling) or replay(self.of(w, tiling), costs)
            return min(times, key=times.__getitem__)

        def intervals(t: Tiling) -> list[Tiling]:
            useful = (each for each in _INTERVALS if each * t.tile.m < 2 * w.m or each == 1)
            return [t._replace(comm=t.comm._replace(interval=each)) for each in useful]

        def other_tile(t: Tiling) -> list[Tiling]:
            return [Tiling(Tile(256, 128, 256, 256), t.comm._replace(interval=max(1, t.comm.interval // 2)))]

        def other_copies(t: Tiling) -> list[Tiling]:
            choices = ((64, 64, 4, 4), (128, 128, 16, 1), (64, 64, 16, 1), (128, 128, 5, 4))
            return [t._replace(comm=Comm(t.comm.interval, *choice)) for choice in choices]

        vary(intervals)
        best = vary(other_tile)
        if times[best].communication_us - times[best].hidden_us > 0.05 * times[best].total_us:
            best = vary(other_copies)
        return best, times[best]

    def _of_workload(self, w: Workload) -> Path:
        return self._folder / f"{w.m}-{w.n}-{w.k}"
