"""However a run hangs, it names the line. A long loop that ends is no hang."""

import os
import subprocess

import pytest

from scaffold.sim.settings import Settings
from tests.sim.ranks import executable, find, free_address, line, run


@pytest.mark.parametrize(
    "loop", ["flushed", "counted", "copied", "past-cache", "raw", "writing", "meeting", "no-step", "empty"]
)
def test_an_endless_loop_is_a_deadlock(loop):
    result = run("hang", loop, cores=2)
    find(result, "deadlock", f"hang-{loop}")
    assert 1 in result.codes and set(result.codes) <= {1, 4}


@pytest.mark.parametrize("then", ["host-barrier", "sleeps", "ends"])
def test_a_rank_that_skips_the_kernel_is_missed_whatever_its_host_does_next(then):
    result = run("barrier", f"skips-and-{then}", ranks=3)
    sides = find(result, "deadlock", "lone-barrier").sides
    assert {side.rank for side in sides if side.where == line("lone-barrier")} == {0, 2}
    assert any("waits for rank 1" in side.action for side in sides)


def test_much_reading_is_neither_a_deadlock_nor_too_much_to_record():
    result = run("table", cores=36, launches=2)
    assert (result.report.findings, set(result.output(0))) == ((), {100})


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("table", ["private", "symmetric", "written"])
def test_searching_a_small_table_is_no_poll(table, checks):
    result = run("search", table, checks=checks)
    assert (result.report.findings, set(result.output(0))) == ((), {8})


def test_a_counted_poll_that_lacks_its_flush_is_a_stale_read():
    find(run("unflushed-poll"), "stale-read", "unflushed-poll")


def test_an_endless_loop_that_looks_like_work_logs_its_line(tmp_path):
    command = [executable(), "1", "0", free_address(), "hang", "wraps", "1"]
    environment = {**os.environ, **Settings(cores=2).environment(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            note, place = process.stderr.readline(), process.stderr.readline()
        finally:
            process.kill()
    assert "still running" in note
    assert f"loops.h:{line('hang-wraps').line}: rank 0, AIV" in place
