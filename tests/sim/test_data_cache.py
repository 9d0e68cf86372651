"""The scalar data cache, with the examples of the Ascend C guide's page on cache coherence as the cases."""

import pytest

from tests.sim.ranks import RAW_POINTERS, find, run

ACCESS = pytest.mark.parametrize("access", ["", pytest.param("raw-", marks=RAW_POINTERS)])
SEEDS = range(4)


@ACCESS
@pytest.mark.parametrize(
    ("scenario", "variant", "output"),
    [
        ("hand-over", "none", 7),
        ("hand-over", "flush-all", 7),
        ("hand-over-float", "none", 7),
        ("apart", "none", 0),
        ("apart", "in-turn", 0),
        ("apart", "past-cache", 0),
    ],
)
def test_right_flushes_give_no_report(access, scenario, variant, output):
    for seed in SEEDS:
        result = run(access + scenario, variant, launches=2, seed=seed)
        assert result.report.findings == ()
        assert set(result.output(0)) == {output}


@ACCESS
@pytest.mark.parametrize(
    ("scenario", "fault", "kind", "marks"),
    [
        ("hand-over", "no-load-flush", "stale-read", ["late-load", "hand-over", "early-load"]),
        ("hand-over-float", "no-load-flush", "stale-read", ["late-load", "hand-over", "early-load"]),
        ("hand-over", "no-store-flush", "unflushed-store", ["late-load", "hand-over"]),
        ("hand-over-float", "no-store-flush", "unflushed-store", ["late-load", "hand-over"]),
        ("hand-over", "late-flush", "unflushed-store", ["late-load", "hand-over"]),
        ("hand-over", "own-copy", "unflushed-store", ["copy-in", "hand-over"]),
        ("apart", "one-line", "shared-cache-line", ["store-apart"]),
        ("apart", "two-ranks", "shared-cache-line", ["store-apart"]),
        ("apart", "beside-copy", "shared-cache-line", ["store-apart", "copy-out"]),
    ],
)
def test_a_fault_is_found_whatever_the_schedule(access, scenario, fault, kind, marks):
    for seed in SEEDS:
        result = run(access + scenario, fault, seed=seed)
        find(result, kind, *marks)
        assert 1 in result.codes


@ACCESS
def test_a_store_that_only_the_end_of_the_kernel_flushes_is_a_warning(access):
    result = run(access + "hand-over", "no-last-flush")
    find(result, "unflushed-store", "store-output", "scalar-store", severity="warning")
    assert (result.codes, set(result.output(0))) == ([0, 0], {7})


@pytest.mark.parametrize("scenario", ["poll", pytest.param("raw-poll", marks=RAW_POINTERS)])
def test_polling_needs_a_flush_on_each_side(scenario):
    find(run(scenario, "no-load-flush"), "stale-read", scenario, "set-flag")
    deadlock = find(run(scenario, "no-store-flush"), "deadlock", scenario, "set-flag")
    assert "has not flushed its store" in str(deadlock)


@pytest.mark.parametrize("checks", [True, False])
def test_raw_pointers_move_every_width(checks):
    result = run("raw-widths", checks=checks)
    assert (result.report.findings, set(result.output(0))) == ((), {8})


@RAW_POINTERS
def test_a_raw_pointer_stays_in_its_allocation():
    assert "bytes 65536 to 65537" in str(find(run("raw-widths", "past-output"), "out-of-bounds", "raw-past"))
