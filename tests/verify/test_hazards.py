"""The default plan reaches real sizes, and a kernel that is wrong only there fails."""

import math

import numpy as np
import pytest

from scaffold.checkout import Checkout
from scaffold.model import limits
from scaffold.model.patterns import PATTERNS
from scaffold.model.patterns.experts import Routing
from scaffold.model.pipelines import slots
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from scaffold.spec.load import parse_spec
from scaffold.verify.backends import choose_backend
from scaffold.verify.cases.coverage import SIMULATED_RANKS
from scaffold.verify.cases.hazards import hazard_cases
from scaffold.verify.cases.large import large_cases
from scaffold.verify.cases.planner import Planner
from scaffold.verify.data.contract import SpecContract
from scaffold.verify.launch.execution import Execution
from scaffold.verify.request import Request
from scaffold.verify.results import Verdict
from scaffold.verify.selection import plan_cases
from scaffold.verify.under_test import find_operators
from tools.matrix import covering_set

KERNEL = "include/catccos/dgemm/kernel/small.hpp"
GROUPED = [name for name, pattern in PATTERNS.items() if pattern.grouped]
OF_TOP_K, OF_CAPACITY = {Routing.REPEATED_IDS, Routing.BAD_IDS}, {Routing.AT_CAPACITY, Routing.PAST_CAPACITY}
ONE_OF_EACH = "dtypes: [fp16]\ntiles: [{m: 128, n: 256}]\ntransposes: [nn]\ntest: {ranks: [2]}\n"


def planner(pattern, more=""):
    return Planner(parse_spec(f"name: op\nabbr: op\npattern: {pattern}\n{more}", "spec").operator, cores=20)


def default_plan(root, name, **options):
    (tested,) = find_operators(Checkout.find(root), [name])
    backend = choose_backend(Request(backend="sim", **options), tested.operator)
    return tested, backend, *plan_cases(tested, backend)


def outcomes(root, name, *choices):
    """For each choice, the result of the first harness case of the default plan that suits it."""
    tested, backend, cases, _ = default_plan(root, name, timeout=60)
    chosen = [next(case for case in cases if case.tiling and suits(case)) for suits in choices]
    result = Execution(tested, backend).run(chosen)
    assert not result.faults
    by_id = {each.id: each for each in result.cases}
    return [by_id[case.id] for case in chosen]


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def least_rounds(operator, case):
    """`limits.rounds` leaves out that each expert with rows gets a strip, or a row of tiles, of its own."""
    w = case.workload
    if operator.pattern.top_k and case.routing is Routing.EVERY_EXPERT:
        return math.ceil(w.experts / w.ranks / (w.ranks * case.tiling.comm.interval))
    if operator.pattern.pipeline.computes_first and case.routing is Routing.EVERY_EXPERT:
        tiles = w.experts // w.ranks * math.ceil(w.n / case.tiling.tile.n)
        return math.ceil(tiles / (20 * case.tiling.comm.interval))
    return limits.rounds(operator, w, case.tiling, 20)


def ordinary(case):
    return case.workload.ranks == 2 and max(case.workload[:3]) < 1000


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("more", ["", "dtypes: int8\nepilogue: [dequant, bias]\ntiles: [{m: 96, n: 160, k: 128}]"])
def test_every_pattern_reaches_real_sizes(pattern, more):
    plan = planner(pattern, more)
    cases, notes = hazard_cases(plan, 2, (1, 7, 8))
    shapes = [case.workload for case in cases if case.tiling]
    assert notes == []
    top_k = bool(plan.operator.pattern.top_k)  # Then A is never transposed.
    assert {(w.trans_a, w.trans_b) for w in shapes if w.k > 65535} == {(False, True), (not top_k, False)}
    assert {w.trans_b for w in shapes if w.n > 65535} == {False, True}
    assert any(w.m * (plan.operator.pattern.top_k or 1) > 65535 and w.trans_a != top_k for w in shapes)
    assert any(w.m <= w.ranks and w.n > 1 for w in shapes)
    assert any(case.earlier and case.earlier.workload.k != case.workload.k for case in cases)
    for ranks in (1, 7, 8):
        mine = [case for case in cases if case.workload.ranks == ranks and case.tiling]
        assert any(least_rounds(plan.operator, case) > limits.STAGES for case in mine)
    if pattern in GROUPED:
        assert {case.routing for case in cases} == set(Routing) - OF_CAPACITY - (set() if top_k else OF_TOP_K)
        assert {1, 67} <= {w.experts // w.ranks for w in shapes}
    assert [plan.parse(case.id) for case in cases] == cases


def test_a_capacity_is_reached_and_passed():
    cases, _ = hazard_cases(planner("moe_ffn", "capacity: m"), 2)
    assert {case.routing for case in cases} == set(Routing)


def test_what_the_spec_rules_out_is_named():
    cases, notes = hazard_cases(planner("matmul_allreduce", "comm: {npu_split: 2, data_split: 8}"), 3)
    assert all(case.tiling.comm.npu_split == 1 for case in cases)
    assert "Not exercised: K past 65,535, since commNpuSplit must divide the number of ranks." in notes


@pytest.mark.parametrize("dtype", ["bf16", "int8\nepilogue: [dequant]\noutput_dtype: bf16"])
def test_exact_data_stay_exact_at_a_long_k_and_use_its_end(dtype):
    plan = planner("matmul_allreduce", f"dtypes: {dtype}")
    case = next(case for case in hazard_cases(plan, 2)[0] if case.workload.k > 65535)
    for seed in range(5):
        inputs = make_inputs(plan.operator, case.workload, case.dtype, seed, exact=True)
        assert np.abs(golden.expected(plan.operator, inputs, case.dtype, exact=True)[0]["d"].value).max() <= 256
        assert any(rank["b"][65536:].any() for rank in inputs)


@pytest.mark.parametrize("pattern", [name for name in GROUPED if not PATTERNS[name].combines])
def test_each_routing_is_what_its_name_says(pattern):
    """For the patterns with token tables. test_moe_reference.py does the same for expert ids."""
    op = planner(pattern).operator
    workload = op.workload(50, 3, 2, 3)

    def rows(routing):
        """Sent by each rank, received by each rank, and for each expert."""
        inputs = make_inputs(op, workload, op.dtypes[0], 4, True, routing)
        table = "global_tokens" if op.pattern.pipeline.computes_first else "local_tokens"
        sent = sorted(int(rank[table].sum()) for rank in inputs)
        received = sorted(len(rank["d"].value) for rank in golden.expected(op, inputs, op.dtypes[0]))
        return sent, received, sum(rank["local_tokens"] for rank in inputs)

    assert rows(Routing.NO_TOKENS)[:2] == ([0, 0, 0], [0, 0, 0])
    assert rows(Routing.IDLE_SENDER)[0] == [0, 50, 50]
    assert [count > 0 for count in rows(Routing.IDLE_RECEIVER)[1]] == [False, True, True]
    assert rows(Routing.ONE_RECEIVER)[1] == [0, 0, 150]
    assert np.count_nonzero(rows(Routing.ONE_EXPERT)[2]) == 1
    assert rows(Routing.EVERY_EXPERT)[2].all()


def test_ranks_given_by_hand_are_the_only_ones_and_the_rest_are_named(small_original):
    *_, cases, notes = default_plan(small_original, "small")
    assert {case.workload.ranks for case in cases} == {1, 2, 3, 7, 8, 16}
    assert any("4, 5, 6 and 9 to 15 ranks" in note for note in notes)
    *_, cases, notes = default_plan(small_original, "small", ranks=(3,))
    assert {case.workload.ranks for case in cases} == {3}
    assert any(case.workload.k > 65535 for case in cases)
    assert any("1, 2 and 4 to 16 ranks" in note for note in notes)


def test_slips_that_show_only_at_real_sizes_fail_there(tree):
    kernel = tree / KERNEL
    replace_in(kernel, "tile.columns, params.problemShape.k()}", "tile.columns, Min(params.problemShape.k(), 1024U)}")
    replace_in(kernel, "rank < ranks;", "rank < Min(ranks, 4U);")
    # The last of several bands of 7 tile columns starts one column early.
    slip = "(coord.n() - (coord.n() >= 7 && coord.n() / 7 == (tiles.loopsMN.column() - 1) / 7)) * TILE_N"
    replace_in(kernel, "coord.n() * TILE_N", slip)
    # The launch keeps the first K that it was given for these buffers.
    remember = "static uint32_t first = 0; first = args.problemShape.n() == 75 ? args.problemShape.k() : first;"
    stale = "params.layoutA = LayoutA{args.problemShape.m(), first ? first : args.problemShape.k()};"
    replace_in(kernel, "params.layoutA = LayoutA{args.problemShape.m(), args.problemShape.k()};", remember + stale)
    fine, *wrong = outcomes(
        tree,
        "small",
        ordinary,
        lambda case: case.workload.k > 65535,
        lambda case: case.workload.ranks == 7,
        lambda case: case.workload.m > 128 and 4096 < case.workload.n < 8192,
        lambda case: case.after,
    )
    assert fine.verdict is Verdict.PASSED
    assert [each.verdict for each in wrong] == [Verdict.FAILED] * 4


def test_slips_of_a_dispatch_and_its_epilogue_fail(cli, sandbox, tmp_path):
    spec = f"name: op\nabbr: op\npattern: alltoallv_grouped_matmul\nepilogue: [relu]\n{ONE_OF_EACH}"
    (tmp_path / "op.yaml").write_text(spec)
    assert cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox).returncode == 0
    kernel, epilogue = (sandbox / f"include/catccos/dgemm/kernel/op{part}.hpp" for part in ("", "_epilogue"))
    replace_in(kernel, "tile.expert = group.expert;", "tile.expert = group.expert ? 1 : 0;")
    idle = "if (LocalTokensBefore(params, params.expertsPerRank * params.rankSize) == 0) return;"
    for core in ("AIC", "AIV"):
        body = f"operator()<AscendC::{core}>(Params &params)\n    {{"
        replace_in(kernel, body, body + idle)
    replace_in(epilogue, "DataCopyExtParams copy(rows, bytes, gapInUb,", "DataCopyParams copy(rows, bytes, gapInUb,")
    replace_in(epilogue, "stride * sizeof(Element) - bytes, 0);", "stride * sizeof(Element) - bytes);")
    fine, *wrong = outcomes(
        sandbox,
        "op",
        ordinary,
        lambda case: case.workload.n > 65535,
        lambda case: case.workload.experts > 64,
        lambda case: case.routing is Routing.IDLE_SENDER,
    )
    assert fine.verdict is Verdict.PASSED
    assert [each.verdict for each in wrong] == [Verdict.FAILED] * 3
    assert wrong[-1].faults[0].kind == "deadlock"


def test_a_case_that_the_specs_conditions_shrink_or_blow_up_is_named_and_not_run():
    plan = planner("matmul_allreduce", "requires: [n == 4096]\nepilogue: [rmsnorm]")
    cases, notes = hazard_cases(plan, 2, (1, 8))
    assert {case.workload.n for case in cases} == {4096}
    assert "Not exercised: N past 65,535, since the spec's conditions allow no such size." in notes
    assert "Not exercised: M past 65,535, since the spec's conditions make it too large." in notes


@pytest.mark.parametrize("pattern", PATTERNS)
def test_some_case_has_thousands_of_tiles_and_some_a_hundred_rounds(pattern):
    plan = planner(pattern)
    cases = hazard_cases(plan, 2)[0]
    tiled = [case for case in cases if case.tiling]
    assert max(case.workload.n // case.tiling.tile.n for case in tiled) > 2048
    assert max(limits.rounds(plan.operator, case.workload, case.tiling) for case in tiled) > 100
    assert max(case.workload.n for case in cases if not case.tiling) > 65535


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_tilings_that_the_example_chooses_are_run(pattern):
    plan = planner(pattern)
    op, (cases, _) = plan.operator, hazard_cases(plan, 2)
    by_example = {plan.chosen(case.workload, case.dtype) for case in cases if not case.tiling}
    prefill = plan.chosen(op.workload(4096, 8192, 4096, 2), op.dtypes[0])
    assert prefill in {case.tiling for case in cases}
    assert {op.tiles[0], prefill.tile} <= {tiling.tile for tiling in by_example}


def test_the_default_cases_of_every_pattern_fit_in_a_laptops_memory(tmp_path):
    for name, spec in covering_set().items():
        op = parse_spec(spec.replace("custom", "x = x + 1"), name).operator  # A custom step would need its file.
        plan, contract = Planner(op, op.arch.cores), SpecContract(op, tmp_path, tmp_path / name, strict=False)
        for case in (*plan.default(op.test_ranks), *hazard_cases(plan, 2, SIMULATED_RANKS)[0]):
            assert contract.memory_needed(contract.trial_of(case)) < 4.5 * 2**30, (spec, case.id)


@pytest.mark.parametrize("experts", [1, 2, 7, 64])
def test_the_combine_uses_a_stage_again_on_every_rank_count(experts):
    plan = planner("grouped_matmul_alltoallv", f"experts_per_rank: {experts}")
    cases = [case for case in hazard_cases(plan, 2, (7, 16))[0] if case.tiling and case.workload.ranks > 2]
    assert [case.workload.ranks for case in cases] == [7, 16]
    for case in cases:
        inputs = make_inputs(plan.operator, case.workload, case.dtype, 0, case.exact, case.routing)
        in_use = max(np.count_nonzero(rank["global_tokens"].sum(axis=0)) for rank in inputs)
        assert in_use * math.ceil(case.workload.n / case.tiling.tile.n) > slots.STAGES * plan.cores


@pytest.mark.parametrize("ranks", range(2, 9))
def test_the_rows_that_a_large_alltoall_sends_do_not_end_where_a_wrapped_offset_would(ranks):
    cases, _ = large_cases(planner("alltoall_matmul"), ranks)
    sent = max(case.workload.m * case.workload.k for case in cases) * (ranks - 1) / ranks
    assert sent > 2**31
    assert sent != pytest.approx(2**32, rel=1 / 32)
