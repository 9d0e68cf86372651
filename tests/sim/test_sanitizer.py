"""Each check fires on a kernel with one fault, names its lines, and is quiet on the same kernel without it."""

import platform
import subprocess
from pathlib import Path

import pytest

from scaffold.model.arch import ASCEND950
from scaffold.sim.build import CppProgram, build
from scaffold.sim.runtime_library import SOURCE_DIR
from tests.sim.ranks import KERNELS, find, line, run


@pytest.mark.parametrize(
    ("scenario", "ranks", "launches", "first_rank_gets"),
    [
        ("exchange", 2, 3, 1 + 16 * 2 * 2),
        ("exchange", 8, 2, 1 + 16 * 2 * 2),
        ("exchange", 1, 2, 1 + 16),
        ("atomic", 3, 2, 1 + 8 * (1 + 2 + 3)),
        ("signal", 3, 1, 3),
        ("poll", 3, 1, 3),
        ("raw-poll", 3, 1, 3),
        ("barrier", 3, 1, 3),
        ("mode-0", 1, 2, 1),
        ("mode-1", 1, 2, 1),
        ("sync-all", 1, 2, 1),
        ("flags", 1, 2, 0),
        ("faults", 2, 2, 1),
    ],
)
def test_right_kernels_give_right_numbers_and_no_report(scenario, ranks, launches, first_rank_gets):
    for seed in range(5):
        result = run(scenario, ranks=ranks, launches=launches, seed=seed)
        assert result.report.findings == ()
        assert result.codes == [0] * ranks
        assert set(result.output(0)) == {first_rank_gets}


@pytest.mark.parametrize(
    ("scenario", "fault", "between", "marks"),
    [
        ("exchange", "mte2-mte1", "two pipes", ["fill-l1", "load-a"]),
        ("exchange", "mte1-m", "two pipes", ["load-a", "first-mmad"]),
        ("exchange", "m-m", "one pipe", ["first-mmad", "second-mmad"]),
        ("exchange", "load-twice", "one pipe", ["load-a", "load-again"]),
        ("exchange", "store-twice", "one pipe", ["store", "store-again"]),
        ("vectors-meet", "none", "two ranks", ["copy-out", "copy-in"]),
        ("exchange", "unit-flag", "two pipes", ["second-mmad", "store"]),
        ("exchange", "wait-stored", "two ranks", ["store", "pull"]),
        ("exchange", "first-barrier", "two ranks", ["store", "pull"]),
        ("exchange", "mte2-v", "two pipes", ["pull", "halve"]),
        ("exchange", "v-v", "one pipe", ["halve", "add-one"]),
        ("exchange", "v-mte3", "two pipes", ["add-one", "write-output"]),
        ("atomic", "not-atomic", "two ", ["copy-out"]),
        ("signal", "no-fence", "two ranks", ["copy-out", "copy-in"]),
        ("poll", "no-fence", "two ranks", ["copy-out", "copy-in"]),
        ("raw-poll", "no-fence", "two ranks", ["copy-out", "copy-in"]),
        ("signal", "late-memset", "two ranks", ["copy-out", "late-memset"]),
        ("mode-0", "no-meeting", "two cores", ["copy-out", "copy-in"]),
        ("mode-1", "no-meeting", "two cores", ["copy-out", "copy-in"]),
        ("sync-all", "no-meeting", "two cores", ["copy-out", "copy-in"]),
        ("faults", "two-writes", "one pipe", ["write-stale", "write-again"]),
    ],
)
def test_a_race_is_found_whatever_the_schedule(scenario, fault, between, marks):
    for seed in range(3):
        result = run(scenario, fault, seed=seed)
        race = find(result, "race", *marks)
        assert between in race.message
        assert race.seed == seed
        assert 1 in result.codes and set(result.codes) <= {1, 4}


def test_a_race_names_both_sides_in_full():
    race = find(run("exchange", "first-barrier", cores=1), "race", "store", "pull")
    store, pull = sorted(race.sides, key=lambda side: side.core)
    heap = f"bytes 0 to 511 of the symmetric heap of rank {store.rank}"
    assert store[:6] == ("Fixpipe writes", 1 - pull.rank, "AIC 0", "FIX", heap, line("store"))
    assert pull[:6] == ("DataCopy reads", 1 - store.rank, "AIV 0", "MTE2", heap, line("pull"))
    assert [frame.file for frame in store.chain] == ["ordering.h", "ordering.h", "main.cpp", "main.cpp"]


def test_a_race_with_the_next_launch_shows_only_when_there_is_one():
    assert run("exchange", "last-barrier").report.findings == ()
    assert find(run("exchange", "last-barrier", launches=2), "race", "store", "pull").launch == 1


def test_a_cross_core_flag_stays_set_into_the_next_launch():
    once = run("exchange", "set-once-more")
    assert "next launch" in find(once, "flag-left-set", "set-once-more", severity="warning").message
    assert once.codes == [0, 0]
    twice = run("exchange", "set-once-more", launches=2)
    assert find(twice, "flag-left-set", "set-once-more", "wait-stored", severity="warning").launch == 1
    assert find(twice, "race", "store", "pull").launch == 1


def test_the_barrier_of_a_vector_only_kernel_has_room_for_48_cores():
    assert set(run("vectors-meet", "fence", cores=24).output(0)) == {2}
    assert "room for 48 cores" in find(run("vectors-meet", "fence", cores=28), "fault", "lone-barrier").message
    assert run("barrier", cores=36).report.findings == ()


def test_only_mode_4_sets_a_cross_core_flag_on_the_scalar_pipe():
    assert run("faults", "scalar-flag-4", arch=ASCEND950).report.errors == ()
    find(run("faults", "scalar-flag", arch=ASCEND950), "fault", "scalar-flag")


def test_without_checks_a_race_passes():
    result = run("exchange", "v-v", checks=False)
    assert (result.codes, result.report.findings) == ([0, 0], ())
    assert set(result.output(1)) == {17}


def test_ascend950_has_a_larger_ub_and_more_cores():
    assert run("faults", arch=ASCEND950).report.findings == ()
    assert "which has 253952" in find(run("faults", "past-ub", arch=ASCEND950), "out-of-bounds").sides[0].buffer
    assert run("faults", arch=ASCEND950, cores=None).stdout[0].splitlines()[1] == "28"


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize(
    ("scenario", "fault", "mark", "waits_for"),
    [
        ("exchange", "set-stored", "wait-stored", "waits for flag 0 (with 7 more cores)"),
        ("exchange", "one-rank-leaves", "last-barrier", "waits for rank 1"),
        ("signal", "no-signal", "wait-signal", "waits for a signal == 1, and it is 0"),
        ("poll", "no-signal", "poll", "polls GM"),
        ("faults", "wait-unset", "wait", "waits for V_S flag 2"),
    ],
)
def test_a_deadlock_says_who_waits_where_and_for_what(scenario, fault, mark, waits_for, checks):
    result = run(scenario, fault, checks=checks)
    deadlock = find(result, "deadlock", mark)
    assert any(side.where == line(mark) and waits_for in side.action for side in deadlock.sides)
    assert 0 not in result.codes


@pytest.mark.parametrize(
    ("scenario", "fault", "kind", "marks", "says"),
    [
        ("flags", "no-answer", "flag-overflow", ["many-sets"], "more than 15 times"),
        ("faults", "set-twice", "flag-overflow", ["set", "set-again"], "V_S flag 2"),
        ("faults", "left-set", "flag-left-set", ["set"], "V_S flag 2"),
        ("atomic", "atomic-left-on", "atomic-left-on", ["atomic-on"], "atomic mode"),
        (
            "faults",
            "past-input",
            "out-of-bounds",
            ["copy-in"],
            "bytes 65026 to 65537 of GM allocation 1, which has 65536",
        ),
        ("faults", "before-output", "out-of-bounds", ["copy-out"], "bytes -2 to 509 of GM allocation 2"),
        ("faults", "past-symmetric", "out-of-bounds", ["copy-out"], "of an allocation in the symmetric heap"),
        ("faults", "absent-rank", "out-of-bounds", ["copy-in"], "rank 2, but there are 2 ranks"),
        ("faults", "not-symmetric", "out-of-bounds", ["copy-in"], "not in the symmetric heap"),
        ("faults", "past-ub", "out-of-bounds", ["last-ub-tile"], "of UB, which has 196608"),
        ("faults", "misaligned", "misaligned", ["aligned"], "multiple of 32"),
        ("faults", "stale", "uninitialised", ["read-stale", "write-stale"], "nothing wrote in UB"),
        ("atomic", "no-start-value", "uninitialised", ["copy-out"], "nothing wrote in the symmetric heap of rank 0"),
        ("faults", "scalar-barrier", "fault", ["scalar-barrier"], "PipeBarrier does not support PIPE_S"),
        ("faults", "scalar-flag", "fault", ["scalar-flag"], "does not support PIPE_S in mode 2"),
        ("faults", "null", "crash", ["null"], "Segmentation fault"),
    ],
)
def test_errors(scenario, fault, kind, marks, says):
    result = run(scenario, fault)
    assert says in str(find(result, kind, *marks))
    assert 1 in result.codes


@pytest.mark.parametrize(
    ("scenario", "fault", "kind", "mark"),
    [
        ("flags", "last-answer", "flag-left-set", "answer"),
        ("faults", "output-not-cleared", "uninitialised", "read-output"),
    ],
)
def test_warnings_let_the_run_finish(scenario, fault, kind, mark):
    result = run(scenario, fault)
    find(result, kind, mark, severity="warning")
    assert result.codes == [0, 0]


def test_division_by_zero_gives_what_arm_gives():
    result = run("faults", "divide")
    assert result.codes == [0, 0]
    if platform.machine() == "x86_64":
        find(result, "division-by-zero", "divide", severity="warning")


def test_a_gap_is_named_and_is_not_a_failure_of_the_kernel():
    result = run("faults", "gap")
    assert "an instruction of the future" in find(result, "gap", "gap").message
    assert result.report.gaps == result.report.errors
    assert 3 in result.codes and set(result.codes) <= {3, 4}


def test_the_compressed_records_agree_with_a_byte_by_byte_model():
    built = build(CppProgram(KERNELS, (), (Path("shadow_check.cpp"),), (SOURCE_DIR / "runtime",)))
    assert subprocess.run([built.executable], capture_output=True, text=True).stdout == "log 1, map 1"
