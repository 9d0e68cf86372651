"""The timing model, on kernels that are simple enough to be timed on paper or that have published times."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

from scaffold.sim.build import CppProgram, build
from scaffold.sim.settings import EXIT_NEEDS_PEERS, Settings
from scaffold.sim.timing.costs import CHIPS, Costs
from scaffold.sim.timing.replay import replay
from tests.sim.ranks import KERNELS, run

# From asc-devkit's example 04_memory_access/data_copy, on a part with 24 cube cores.
PUBLISHED_COPIES = [
    ("ub", 12288, 1, 64, 1, 564.84),
    ("ub", 12288, 64, 64, 1, 233.54),
    ("ub", 12288, 64, 1024, 1, 215.82),
    ("ub", 12287, 64, 1024, 1, 275.3),
    ("ub", 12288, 64, 1024, 4, 365.74),
    ("l1", 12288, 64, 64, 1, 300.7),
    ("l1", 12288, 64, 256, 1, 230.24),
    ("l1", 12287, 64, 256, 1, 438.76),
    ("l1", 12288, 64, 1024, 4, 414.96),
]


@functools.cache
def copies():
    return build(CppProgram(KERNELS, (Path("copies.cpp"),))).executable


@pytest.mark.parametrize("row", PUBLISHED_COPIES, ids=str)
def test_copies_on_one_device_take_about_their_published_time(row, tmp_path):
    *arguments, measured = row
    environment = {**os.environ, **Settings(cores=24, dry=True, records=True).environment(tmp_path)}
    subprocess.run([copies(), *map(str, arguments)], env=environment, check=True)
    assert replay(tmp_path, CHIPS["atlas_a2"].costs).total_us == pytest.approx(measured, rel=0.25)


def recorded(folder, scenario, ranks=2, **settings):
    result = run(scenario, ranks=ranks, folder=folder, dry=True, records=True, **settings)
    assert result.codes == [0] * ranks
    return lambda **changes: replay(folder, Costs()._replace(**changes), spans=True)


def test_every_barrier_and_launch_counts_once(tmp_path):
    timing = recorded(tmp_path, "exchange", ranks=3, launches=2)
    base = timing(rank_barrier_us=5, launch_us=5)
    assert base.barriers == 4
    assert timing(rank_barrier_us=105, launch_us=5).total_us - base.total_us == pytest.approx(400, abs=0.5)
    assert timing(rank_barrier_us=5, launch_us=105).total_us - base.total_us == pytest.approx(200, abs=0.5)


def test_cores_share_a_link_and_the_bounds_follow_the_work(tmp_path):
    """Four cores each multiply two pairs of fractals, and four vector cores each fetch 512 bytes from one peer."""
    timing = recorded(tmp_path, "exchange")
    slow = timing(link_gbps=0.01, packet_bytes=0, clock_ghz=1)
    assert (slow.cube_us, slow.link_us) == pytest.approx((0.002, 4 * 512 / 10))
    assert slow.total_us - timing(packet_bytes=0, clock_ghz=1).total_us == pytest.approx(slow.link_us, rel=0.01)
    assert slow.communication_us == pytest.approx(slow.link_us, rel=0.01)
    assert slow.hidden_us == 0
    assert {"Mmad", "Fixpipe", "copy between ranks", "barrier between ranks"} <= {span.name for span in slow.spans}


@pytest.mark.parametrize("scenario", ["signal", "poll"])
def test_a_wait_for_a_flag_in_gm_lasts_until_the_peer_has_written_it(scenario, tmp_path):
    timing = recorded(tmp_path, scenario)
    # The data and then the flag go to the peer, which only then copies the data out.
    late = timing(remote_write_ns=100_000)
    assert max(span.start_us for span in late.spans if span.pipe == "MTE3") > 200


def test_a_rank_that_runs_alone_stops_where_it_would_signal_a_peer():
    assert run("signal", ranks=2, started=1, dry=True, alone=True).codes == [EXIT_NEEDS_PEERS]
    assert run("exchange", ranks=2, started=1, dry=True, alone=True).codes == [0]
