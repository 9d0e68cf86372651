"""Fits the timing model to the times that a CATCCOS checkout publishes, or tests it on those it was not fitted to.

    python -m tools.fit CHECKOUT CHIP --work DIR [--test]

The fit sees only the first, third, fifth... rows of the table without bias. It prints the constants, which go into
scaffold/sim/timing/costs.py. The test uses the constants that stand there. DIR keeps some 10 GB of recordings, so that
a second fit is quick. Delete it after a change to the simulator.
"""

import argparse
import math
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from scaffold.checkout import Checkout
from scaffold.estimate.timer import Timer
from scaffold.sim.timing.costs import CHIPS, Costs
from scaffold.sim.timing.replay import replay
from tools.measured import PLAIN, WITH_BIAS, Recordings, Row, published

FITTED = ("clock_ghz", "cube_read_gbps", "piece_ns", "hbm_write_gbps", "link_gbps", "packet_bytes", "rank_barrier_us")
_PRIOR_WEIGHT = 0.3
"""Keeps a constant that the rows say little about near its documented value."""
_OUTLIER = 0.05
"""A row that is off by more than this counts less and less."""
_ROUNDS = 2
"""How often the tilings are chosen afresh."""


def fit(recordings: Recordings, rows: Sequence[Row]) -> Costs:
    from scipy.optimize import least_squares

    documented = Costs()

    def costs_at(logs: np.ndarray) -> Costs:
        factors = zip(FITTED, np.exp(logs - 1), strict=True)
        return documented._replace(**{name: getattr(documented, name) * float(factor) for name, factor in factors})

    def residuals(logs: np.ndarray, folders: Sequence[Path]) -> np.ndarray:
        with ThreadPoolExecutor(2) as pool:
            times = np.array(list(pool.map(lambda folder: replay(folder, costs_at(logs)).total_us, folders)))
        return np.concatenate([np.log(times / [row.measured_us for row in rows]), _PRIOR_WEIGHT * (logs - 1)])

    # The logarithms count from 1, because the solver's steps are relative.
    logs = np.ones(len(FITTED))
    for _ in range(_ROUNDS):
        folders = [recordings.of(row.workload, recordings.best(row.workload, costs_at(logs))[0]) for row in rows]
        found = least_squares(
            residuals, logs, args=(folders,), loss="soft_l1", f_scale=_OUTLIER, diff_step=0.02, max_nfev=4
        )
        logs = found.x
        print(summary("fitted rows", np.expm1(found.fun[: len(rows)]).tolist()))
        print(", ".join(f"{name}={getattr(costs_at(logs), name):.4g}" for name in FITTED), flush=True)
    return costs_at(logs)


def errors_on(recordings: Recordings, rows: Sequence[Row], costs: Costs) -> list[float]:
    errors = []
    for w, measured in rows:
        estimated = recordings.best(w, costs)[1].total_us
        recordings.forget(w)
        errors.append(estimated / measured - 1)
        print(f"M, N, K {w.m}, {w.n}, {w.k}: {estimated:.0f} us for {measured:.0f}, {errors[-1]:+.1%}", flush=True)
    return errors


def summary(title: str, errors: Sequence[float]) -> str:
    sizes = sorted(map(abs, errors))
    ninetieth = sizes[math.ceil(0.9 * len(sizes)) - 1]
    return (
        f"{len(sizes)} {title}: median error {statistics.median(sizes):.1%}, 90th percentile {ninetieth:.1%}, "
        f"from {min(errors):+.0%} to {max(errors):+.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("chip", choices=("atlas_a2", "atlas_a3"))
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--test", action="store_true")
    args = parser.parse_args()
    checkout, chip = Checkout.find(args.checkout), CHIPS[args.chip]
    plain, with_bias = (
        Recordings(Timer(checkout, name, chip), args.work / chip.name / name) for name in (PLAIN, WITH_BIAS)
    )
    rows = published(checkout, PLAIN, chip)
    if not args.test:
        fit(plain, rows[::2])
        return
    others = errors_on(plain, rows[1::2], chip.costs)
    biased = errors_on(with_bias, published(checkout, WITH_BIAS, chip), chip.costs)
    print(summary("other rows without bias", others))
    print(summary("rows with bias", biased))
    print(summary("rows in all", others + biased))


if __name__ == "__main__":
    main()
