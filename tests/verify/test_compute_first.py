"""What the kernels that multiply first promise besides their result: the order of sums, and their barriers."""

from dataclasses import replace

import numpy as np

from scaffold.checkout import Checkout
from scaffold.model import limits
from scaffold.model.patterns.experts import Routing
from scaffold.model.reference.tolerance import tolerance
from scaffold.model.tilings import default_tiling
from scaffold.spec.load import parse_spec
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.planner import Planner
from scaffold.verify.data.contract import SpecContract
from scaffold.verify.launch.runner import Runner
from scaffold.verify.request import Request
from scaffold.verify.results import Verdict
from scaffold.verify.under_test import find_operators

SMALL_TILE = "name: op\nabbr: op\ndtypes: fp16\ntiles: [{m: 32, n: 32, k: 32}]\ntransposes: [nn]\n"


class Harness:
    """Runs an operator's cases, which must pass."""

    def __init__(self, root, name):
        (self.tested,) = find_operators(Checkout.find(root), [name])
        self.operator, self.request = self.tested.operator, Request(backend="sim", timeout=120)
        backend = choose_backend(self.request, self.operator)
        self.driver = backend.build(self.tested.harness(self.operator.dtypes)).executable
        self.planner = Planner(self.operator, self.operator.arch.cores)

    def run(self, cases, **options):
        cases = [self.planner.parse(case) if isinstance(case, str) else case for case in cases]
        with Runner(choose_backend(replace(self.request, **options), self.operator), self.tested) as runner:
            results = list(runner.run_harness(self.driver, cases))
        assert [(each.verdict, each.faults) for each in results] == [(Verdict.PASSED, ())] * len(cases)
        return results


def generated(cli, sandbox, spec):
    (sandbox.parent / "op.yaml").write_text(SMALL_TILE + spec)
    made = cli("new", "--spec", sandbox.parent / "op.yaml", cwd=sandbox)
    assert made.returncode == 0, made.stderr
    return Harness(sandbox, "op")


def test_ordered_gives_a_row_the_same_bits_in_any_place_batch_and_schedule(cli, sandbox, tmp_path, monkeypatch):
    harness, rng = generated(cli, sandbox, "reduce: ordered\n"), np.random.default_rng(0)
    # In the first 64 columns fp32 multiplies exactly, and ranks 0 and 2 cancel. What is left of rank 1's tiny product
    # then shows the order and the type of the sum. The other columns are ordinary.
    rows = [rng.integers(-64, 65, (5, 70)) / 32 for _ in range(2)]
    rows = [each.astype(np.float16) for each in (*rows, rows[0])]
    large, tiny = rng.integers(-64, 65, (2, 70, 64))
    weights = [
        np.hstack([each, rng.normal(0, 0.06, (70, 43))]).astype(np.float16) for each in (large, tiny / 2**18, -large)
    ]
    parts = [np.float16(np.float32(a) @ np.float32(b[:, :64])) for a, b in zip(rows, weights, strict=True)]
    in_rank_order = np.float16(np.float32(parts[0]) + parts[1] + parts[2])
    assert not np.array_equal(in_rank_order, np.float16(np.float32(parts[0]) + parts[2] + parts[1]))
    assert not np.array_equal(in_rank_order, parts[0] + parts[1] + parts[2])

    def places(seed, m):
        return np.random.default_rng(seed).integers(5, size=m)

    def inputs(_, trial, seed):
        return [{"a": a[places(seed, trial.workload.m)], "b": b} for a, b in zip(rows, weights, strict=True)]

    monkeypatch.setattr(SpecContract, "inputs", inputs)
    bits = {}
    for seed in range(20):
        cases = [f"r3-fp16-nn-m{m}n107k70-real-tile32-i1t8b16d16p1" for m in (1 + seed, 200 + seed)]
        results = harness.run(cases, seed=seed, dump=tmp_path / "dump")
        assert [each.counters["barriers"] for each in results] == [2, 4]  # So the two took different paths.
        for d in (np.load(each.dump / f"rank_{rank}.npz")["d"] for each in results for rank in range(3)):
            assert np.array_equal(d[:, :64], in_rank_order[places(seed, len(d))])
            for row, values in zip(places(seed, len(d)), d, strict=True):
                assert bits.setdefault(row, values.tobytes()) == values.tobytes()


def test_an_ordered_sum_is_held_to_a_tighter_bound_and_to_one_tile():
    ops = [parse_spec(f"name: op\nabbr: op\n{more}", "spec").operator for more in ("", "reduce: ordered")]
    assert [tolerance(op, op.dtypes[0], 8) * 2**11 for op in ops] == [16, 9]
    tiles = [{default_tiling(op, op.workload(m, 2560, 1024, 8)).tile for m in (1, 4096)} for op in ops]
    assert [len(each) for each in tiles] == [2, 1]


def test_a_decode_allreduce_takes_two_barriers_and_default_cases_take_both_paths(small_original):
    harness = Harness(small_original, "small")
    op, planner = harness.operator, harness.planner
    decode = [planner.parse(f"r8-fp16-nn-m{m}n8192k8-exact-example") for m in (1, 16, 32)]
    results = harness.run([case._replace(tiling=planner.chosen(case.workload, case.dtype)) for case in decode])
    assert [each.counters["barriers"] for each in results] == [2, 2, 3]

    cases = [case for case in planner.default([3]) if case.tiling]
    rounds = [limits.rounds(op, case.workload, case.tiling) for case in cases]
    assert {each.counters["barriers"] - count for each, count in zip(harness.run(cases), rounds, strict=True)} == {1, 2}


def test_the_combines_rounds_follow_the_routing_and_an_experts_rows_share_tiles(cli, sandbox):
    harness = generated(cli, sandbox, "pattern: grouped_matmul_alltoallv\nexperts_per_rank: 4\n")
    case = harness.planner.parse("r4-fp16-nn-m32n640k8-exact-tile32-i1t8b16d16p1")  # A row of tiles is one round.
    routings = (Routing.NO_TOKENS, Routing.ONE_EXPERT, Routing.EVERY_EXPERT)
    counters = [each.counters for each in harness.run([case._replace(routing=routing) for routing in routings])]
    # One barrier shares the routing, and one ends the launch. An expert's rows from all ranks share tiles.
    assert [each["barriers"] - 2 for each in counters] == [0, 1, 4]
    assert [each["mmads"] for each in counters] == [0, 20, 4 * 4 * 20]
