"""However a run hangs, it ends by itself with the line."""

import pytest

from tests.sim.ranks import find, line, run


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
