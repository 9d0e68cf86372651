"""Schedules, counters, the trace, and how runs end."""

import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scaffold.model.arch import CORE_COUNTS
from scaffold.sim.report import Counters, read_report, write_trace
from tests.sim.ranks import executable, free_address, run


def test_the_seed_decides_the_schedule():
    def schedule(seed):
        result = run("stamp", ranks=3, seed=seed)
        return tuple(tuple(result.output(rank)) for rank in range(3))

    assert len({schedule(7) for _ in range(5)}) == 1
    assert len({schedule(seed) for seed in range(5)}) == 5


@pytest.mark.parametrize("cores", [None, *CORE_COUNTS])
def test_counters_follow_the_core_count(cores):
    result = run("exchange", ranks=3, launches=2, cores=cores)
    blocks = cores or 20
    links = {(1, 0): blocks * 512, (2, 1): blocks * 512, (0, 2): blocks * 512}
    counters = Counters(mmads=3 * blocks * 2, barriers=2, link_bytes=links, cube_read_bytes=3 * blocks * 512)
    assert result.report.launches == (counters,) * 2


def test_a_kernel_may_ask_for_vector_cores_alone():
    assert run("vectors-only").output(0)[:4] == [210, 211, 212, 0]


def test_more_blocks_than_cores_are_a_gap():
    assert "a launch of 5 blocks on a device with 4" in run("exchange", "extra-block").report.gaps[0].message


def test_the_trace_has_a_row_per_pipe_and_keeps_causes_before_effects(tmp_path):
    run("exchange", launches=2, cores=1, trace=True, folder=tmp_path)
    write_trace(tmp_path, tmp_path / "trace.json", launch=1)
    trace = json.loads((tmp_path / "trace.json").read_text())
    assert "Logical" in trace["otherData"]["clock"]
    rows = {(e["pid"], e["tid"]): e["args"]["name"] for e in trace["traceEvents"] if e["name"] == "thread_name"}
    spans = {(e["pid"], rows[e["pid"], e["tid"]]): e for e in trace["traceEvents"] if e["ph"] == "X"}
    path = [(1, f"AIC 0 {pipe}") for pipe in ("MTE2", "MTE1", "M", "FIX")] + [(0, "AIV 0 MTE2"), (0, "AIV 0 MTE3")]
    for cause, effect in itertools.pairwise(path):
        assert spans[cause]["ts"] + spans[cause]["dur"] <= spans[effect]["ts"]


def test_a_cleared_gigabyte_of_heap_costs_no_memory():
    peak_kib = int(re.search(r"VmHWM:\s*(\d+)", run("exchange", cores=20).stdout[0])[1])
    assert peak_kib < 64 * 1024


def test_a_killed_rank_ends_the_others():
    assert run("faults", "killed", ranks=3).codes == [4, -9, 4]


def test_a_rank_that_exits_early_does_not_hang_the_others():
    result = run("exchange", "rank-exits")
    assert result.codes == [1, 0]
    assert "waits for rank 1" in str(result.report.errors[0])


def test_ranks_on_other_machines_are_a_gap():
    result = run("exchange", address="tcp://another-machine.invalid:1")
    assert result.codes == [3, 3]
    assert "several machines" in result.report.gaps[0].message


def test_nothing_outlives_a_killed_run(tmp_path):
    starter = """
import os, pathlib, subprocess, sys
from scaffold.sim.settings import Settings
environment = {**os.environ, **Settings().environment(pathlib.Path.cwd())}
commands = [[sys.argv[1], "2", rank, sys.argv[2], "faults", "spin", "1"] for rank in "01"]
for rank in [subprocess.Popen(command, env=environment) for command in commands]:
    rank.wait()
"""
    command = [sys.executable, "-c", starter, executable(), free_address()]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "spinning\n"
        ranks = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
        shared = [
            line for rank in ranks for line in Path(f"/proc/{rank}/maps").read_text().splitlines() if " rw-s " in line
        ]
        parent.kill()
        # The pipe closes when the last rank that holds it has ended.
        assert parent.communicate(timeout=60)[0] == ""
    assert shared and all(line.endswith("memfd:coc-sim (deleted)") for line in shared)


def test_a_record_cut_short_by_a_kill_is_ignored(tmp_path):
    run("exchange", ranks=1, launches=2, folder=tmp_path)
    [report] = tmp_path.glob("report-*")
    os.truncate(report, report.stat().st_size - 5)
    assert len(read_report(tmp_path).launches) == 1
