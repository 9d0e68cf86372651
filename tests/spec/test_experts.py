"""`top_k`, `capacity` and `token_table` in a spec, and the cases that they bring."""

import pytest

from scaffold.errors import BadInput
from scaffold.model.patterns.experts import Routing
from scaffold.verify.cases.hazards import hazard_cases
from scaffold.verify.cases.planner import Planner
from tools.matrix import operator_of, spec_text

DISPATCH = "alltoallv_grouped_matmul"


def operator(pattern, name="myop", **choices):
    return operator_of(spec_text(name, {"pattern": pattern, **choices}))


@pytest.mark.parametrize(
    ("pattern", "choices", "words"),
    [
        ("grouped_matmul_alltoallv", {"top_k": 2}, "Drop top_k; it is for alltoallv_grouped_matmul and moe_ffn"),
        ("matmul_allreduce", {"capacity": 8}, "matmul_allreduce sends no tokens to experts"),
        ("allgather_matmul", {"token_table": "whole"}, "allgather_matmul has no experts"),
        ("moe_ffn", {"token_table": "whole"}, "the kernel counts the tokens itself"),
        ("moe_ffn", {"top_k": 65}, "1 to 64"),
        ("moe_ffn", {"capacity": 0}, "The capacity is 0"),
        ("moe_ffn", {"capacity": "1.5 * m"}, "`1.5` cannot be used here"),
        ("moe_ffn", {"capacity": "m - 2"}, "may be negative"),
        ("moe_ffn", {"capacity": [1, 2]}, "must be a number or a formula"),
        ("moe_ffn", {"capacity": "m / 8", "test": {"shapes": [{"m": 7, "n": 2, "k": 1}]}}, "at least one row"),
        (DISPATCH, {"capacity": "m * top_k"}, "`top_k` cannot be used here"),
        (DISPATCH, {"top_k": 2, "transposes": ["tn"]}, "picks single rows out of A"),
        (DISPATCH, {"top_k": 2, "epilogue": ["x = x + expert_rows[row]"]}, "the pattern's own tensor"),
        ("moe_ffn", {"test": {"shapes": [{"m": 8, "n": 7, "k": 8}]}}, "N must be even"),
        ("moe_ffn", {"epilogue": ["swiglu"], "test": {"shapes": [{"m": 8, "n": 8, "k": 7}]}}, "K must be a multiple"),
        ("moe_ffn", {"epilogue": ["x = x + hidden[row]"]}, "the kernel has a buffer of that name"),
    ],
)
def test_refusals(pattern, choices, words):
    with pytest.raises(BadInput) as caught:
        operator(pattern, **choices)
    assert any(words in f"{each.cause} {each.hint}" for each in caught.value.problems)


@pytest.mark.parametrize("name", ["capacity", "top_k", "sort_counts", "block_activation", "block_rescale", "combine"])
def test_a_spec_without_the_keys_may_use_their_names(name):
    op = operator(DISPATCH, name, epilogue=["x = x * probs[row] + expert_rows[row] + capacity[column]"])
    assert [each.name for each in op.outputs] == ["d"]


def test_a_capacity_bounds_the_result_and_the_workspace():
    free, bounded = (operator(DISPATCH, top_k=8, epilogue=["swiglu"], **keys) for keys in ({}, {"capacity": 3000}))
    prefill, decode = (free.workload(m, 4096, 7168, 8) for m in (4096, 2))
    assert [op.outputs[0].dims(prefill)[0] for op in (free, bounded)] == [8 * 4096 * 8, 3000]
    assert bounded.outputs[0].dims(decode)[0] == 8 * 2 * 8
    assert bounded.workspace_bytes.evaluate(prefill.variables) == 3000 * 4096 * 2


@pytest.mark.parametrize("capacity", ["2 * m * top_k", 40_000])
def test_a_default_run_has_every_routing(capacity):
    planner = Planner(operator("moe_ffn", top_k=4, capacity=capacity), 20)
    cases, notes = hazard_cases(planner, 2, (1, 7, 8))
    assert (notes, {case.routing for case in cases}) == ([], set(Routing))
    assert [planner.parse(case.id) for case in cases] == cases


def test_a_quick_run_has_wide_rows_along_n_and_along_k_but_never_both():
    cases = Planner(operator("moe_ffn", prologue=["quant"]), 20).quick([2])
    wide = {(case.workload.n > 4096, case.workload.k > 4096) for case in cases}
    assert wide == {(True, False), (False, True), (False, False)}


def test_a_case_cannot_ask_for_a_routing_that_the_operator_lacks():
    with pytest.raises(BadInput, match="needs top_k or capacity"):
        Planner(operator(DISPATCH), 20).parse("r2-fp16-nn-m8n8k8-badids-exact-example")
