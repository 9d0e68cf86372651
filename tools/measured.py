"""The times that CATCCOS publishes for its two int8 AllGather kernels, and the recordings that stand for them."""

import csv
import functools
import shutil
from pathlib import Path
from typing import NamedTuple

from scaffold.checkout import Checkout
from scaffold.estimate.search import best_tiling
from scaffold.estimate.timer import Timer
from scaffold.model.dtypes import INT8
from scaffold.model.sizes import Tiling, Workload
from scaffold.sim.timing.costs import Chip, Costs
from scaffold.sim.timing.replay import Timing, replay

PLAIN, WITH_BIAS = "allgather_matmul_dequant", "allgather_matmul_dequant_bias"
_RANKS = 8
_USUAL_INTERVALS = (1, 2, 4)
_USUAL_COPIES = (128, 128, 4, 4)
_BOUND_BY_CUBE = 0.7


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
        """The tables name no tiling, so each row is taken to have had the best of the harness's search."""

        @functools.cache
        def timing(tiling: Tiling) -> Timing:
            return replay(self.of(w, tiling), costs)

        def total(tiling: Tiling) -> float:
            return timing(tiling).total_us

        # With fewer rows in UB the kernel is always slower.
        space = [each for each in self._timer.tilings(w) if each.comm.tile_m >= 32]
        # Where the cube cores are the limit, only the rounds matter, and the recordings are large.
        usual = [each for each in space if each.comm[1:] == _USUAL_COPIES and each.tile.m == 128]
        best = min((each for each in usual if each.comm.interval in _USUAL_INTERVALS), key=total)
        if timing(best).cube_us < _BOUND_BY_CUBE * total(best):
            best = best_tiling(space, total, best).tiling
        return best, timing(best)

    def _of_workload(self, w: Workload) -> Path:
        return self._folder / f"{w.m}-{w.n}-{w.k}"
