"""The simulator's counters show that the kernels which communicate first do no more work than their problem needs."""

import re

import pytest

from scaffold.checkout import Checkout
from scaffold.model.reference.inputs import make_inputs
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.planner import Planner
from scaffold.verify.launch.runner import Runner
from scaffold.verify.request import Request
from scaffold.verify.results import Verdict
from scaffold.verify.under_test import find_operators

TILE = 32
RANKS = 4
SPEC = f"name: op\nabbr: op\ndtypes: fp16\ntiles: [{{m: {TILE}, n: {TILE}, k: {TILE}}}]\ntransposes: [nn]\npattern: "
TILING = f"exact-tile{TILE}-i1t8b16d4p1"


@pytest.fixture
def run(cli, sandbox, tmp_path):
    """Verifies cases of a new operator, and returns each one's inputs and counters.

    The kernel is told of 1 MiB of symmetric buffer and 64 KiB of L2, so that small problems reach those limits.
    """

    def run(pattern, names):
        (tmp_path / "op.yaml").write_text(SPEC + pattern)
        assert cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox).returncode == 0
        kernel = sandbox / "include/catccos/dgemm/kernel/op.hpp"
        text = re.sub("SYMMETRIC_BYTES = .*", "SYMMETRIC_BYTES = 1 << 20;", kernel.read_text())
        kernel.write_text(re.sub("L2_BYTES = .*", "L2_BYTES = 1 << 16;", text))
        (tested,) = find_operators(Checkout.find(sandbox), ["op"])
        op = tested.operator
        backend = choose_backend(Request(backend="sim", seed=0), op)
        cases = [Planner(op, op.arch.cores).parse(name) for name in names]
        with Runner(backend, tested) as runner:
            results = list(runner.run_harness(backend.build(tested.harness(op.dtypes)).executable, cases))
        assert [each.verdict for each in results] == [Verdict.PASSED] * len(cases)
        inputs = (make_inputs(op, case.workload, case.dtype, 0, True, case.routing) for case in cases)
        return list(zip(inputs, (each.counters for each in results), strict=True))

    return run


def test_a_dispatch_runs_the_rounds_that_its_routing_needs_and_tiles_each_expert_once(run):
    routings = ("notokens", "everyexpert", "onereceiver", "oneexpert")
    names = [f"r{RANKS}-fp16-nn-m{m}n{TILE}k{TILE}e3-{each}-{TILING}" for m in (12, 640) for each in routings]
    barriers = []
    for inputs, found in run("alltoallv_grouped_matmul", names):
        tiles = [int((-(-rank["global_tokens"].sum(axis=0) // TILE)).sum()) for rank in inputs]
        assert found["mmads"] == sum(tiles)
        assert found["barriers"] == 1 + max(1, -(-max(tiles) // RANKS))
        barriers.append(found["barriers"])
    idle, spread, skewed = barriers[4:7]
    assert idle == 2 < spread < skewed / 2


def test_an_allgather_of_few_rows_reads_b_once_and_has_one_barrier_for_each_round(run):
    n, k = 20 * TILE, 3 * TILE
    few, more = (1, TILE // RANKS), (TILE + 5, 5 * TILE)
    names = [f"r{RANKS}-fp16-nn-m{m}n{n}k{k}-{TILING}" for m in few + more]
    # Two stages of this interval fit, and three fit only at an interval of 5.
    names.append(f"r{RANKS}-fp16-nn-m{16 * TILE}n{TILE}k{k}-{TILING.replace('i1', 'i8')}")
    counters = [found for _, found in run("allgather_matmul", names)]
    for m, found in zip(few, counters, strict=False):
        rows_of_a = RANKS * m * (n // TILE)
        assert found["cube_read_bytes"] == RANKS * (n + rows_of_a) * k * 2
    assert [found["barriers"] - 1 for found in counters] == [1, 1, 2, 5, 4]


@pytest.mark.parametrize(
    "pattern", ["allgather_matmul\nepilogue: [rmsnorm]", "alltoallv_grouped_matmul\nepilogue: [bias]"]
)
def test_two_stages_serve_where_three_do_not_fit(run, pattern):
    """The shortest stage takes 384 KiB here."""
    routing = "-onereceiver" * ("grouped" in pattern)
    ((_, counters),) = run(pattern, [f"r{RANKS}-fp16-nn-m{5 * TILE}n40k1536{routing}-{TILING}"])
    assert counters["barriers"] > 4
