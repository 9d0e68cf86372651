"""The coordinate descent, on times that are made up."""

import math
from itertools import product

import pytest

from scaffold.errors import Failed, Problem
from scaffold.estimate.search import best_tiling
from scaffold.model.sizes import Comm, Tile, Tiling

SPACE = [
    Tiling(tile, Comm(interval, rows, rows, *split))
    for tile, interval, rows, split in product(
        (Tile(128, 256, 256, 64), Tile(256, 128, 256, 64)),
        (1, 2, 4, 6, 8, 10, 12, 14),
        (2, 4, 8, 16, 32, 64, 128),
        ((16, 1), (8, 2), (4, 4), (20, 1)),
    )
]


def time(tiling):
    """The best interval is behind a rise, and the best number of rows is three steps from the start."""
    tile, comm = tiling
    by_interval = {4: 5, 12: 1}.get(comm.interval, 9)
    return 10 + by_interval + abs(math.log2(comm.tile_m / 8)) + (tile.m == 128) + (comm.npu_split != 4)


def test_it_finds_what_trying_everything_would_with_few_tries():
    found = best_tiling(SPACE, time)
    assert (found.tiling, found.space) == (min(SPACE, key=time), len(SPACE))
    assert found.tried < 40


def test_a_default_outside_the_space_wins_if_it_is_faster():
    default = Tiling(SPACE[0].tile, Comm(12, 8, 2, 3, 4))
    assert best_tiling(SPACE, lambda each: time(each) + 5 * (each != default), default).tiling == default


def test_tilings_that_fail_are_skipped_and_reported():
    def failing(intervals):
        def attempt(tiling):
            if tiling.comm.interval in intervals:
                raise Failed(Problem("It hangs.", "Mend it."))
            return time(tiling)

        return attempt

    found = best_tiling(SPACE, failing({4}))
    assert (found.tiling, bool(found.failures)) == (min(SPACE, key=time), True)
    with pytest.raises(Failed, match="It hangs"):
        best_tiling(SPACE, failing(range(20)))
