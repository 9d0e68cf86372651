"""The NumPy references, against small cases whose answers can be read off."""

import math

import numpy as np
import pytest

from scaffold.model import limits
from scaffold.model.maths.functions import gelu, silu
from scaffold.model.patterns import PATTERNS
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from tools.matrix import operator_of, spec_text


def operator(pattern, **choices):
    return operator_of(spec_text("myop", {"pattern": pattern, **choices}))


def results(op, *ranks):
    inputs = [
        {name: np.array(v, np.int32 if "tokens" in name else np.float32) for name, v in rank.items()} for rank in ranks
    ]
    return [result["d"].value.ravel().tolist() for result in golden.expected(op, inputs, op.dtypes[0])]


FIRST, SECOND = {"a": [[1], [2]], "b": [[10]]}, {"a": [[3], [4]], "b": [[100]]}


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("matmul_allreduce", [[310, 420], [310, 420]]),
        ("matmul_reduce_scatter", [[310], [420]]),
        ("matmul_alltoall", [[10, 300], [20, 400]]),
        ("allgather_matmul", [[10, 20, 30, 40], [100, 200, 300, 400]]),
        ("alltoall_matmul", [[10, 30], [200, 400]]),
    ],
)
def test_dense_patterns(pattern, wanted):
    assert results(operator(pattern), FIRST, SECOND) == wanted


# Rank 0 has tokens for experts 0, 1 and 3; rank 1 for experts 0 and 2. Expert e multiplies by 10 ** e.
EXPERTS = (
    {"b": [[[1]], [[10]]], "local_tokens": [1, 1, 0, 1], "global_tokens": [[1, 1], [1, 0]]},
    {"b": [[[100]], [[1000]]], "local_tokens": [1, 0, 1, 0], "global_tokens": [[0, 1], [1, 0]]},
)


def test_dispatch_sorts_by_expert_then_rank_and_adds_each_experts_bias():
    first = {**EXPERTS[0], "a": [[1], [2], [3]], "bias": [[0.25], [0.5]]}
    second = {**EXPERTS[1], "a": [[4], [5], [9]], "bias": [[-1], [-2]]}
    op = operator("alltoallv_grouped_matmul", epilogue=["bias"])
    assert results(op, first, second) == [[1.25, 4.25, 20.5], [499, 2998]]


def test_combine_returns_the_tokens_home():
    first, second = {**EXPERTS[0], "a": [[1], [4], [2]]}, {**EXPERTS[1], "a": [[5], [3], [9]]}
    assert results(operator("grouped_matmul_alltoallv"), first, second) == [[1, 20, 3000], [4, 500]]


def test_scales_apply_before_the_sum_and_steps_once_after_it():
    op = operator("matmul_allreduce", dtypes=["int8"], epilogue=["dequant", "bias", "relu"])
    first = {**FIRST, "token_scale": [1, 2], "channel_scale": [0.5], "bias": [-40]}
    second = {**SECOND, "token_scale": [1, -1], "channel_scale": [0.125], "bias": [1]}
    assert results(op, first, second) == [[2.5, 0], [43.5, 0]]


@pytest.mark.parametrize("x", [-30.0, -1.5, 0.0, 0.3, 4.0])
def test_activations(x):
    assert silu(x).value == pytest.approx(x / (1 + math.exp(-x)), abs=1e-6)
    assert gelu(x).value == pytest.approx(x * (1 + math.erf(x / math.sqrt(2))) / 2, abs=5e-4)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_exact_inputs_differ_between_ranks_and_give_sums_that_bf16_holds(pattern):
    op = operator(pattern, dtypes=["bf16"])
    inputs = make_inputs(op, op.workload(48, 40, 3000, 4), op.dtypes[0], seed=1, exact=True)
    for matrix in op.tensors[:2]:
        assert len({rank[matrix.name].tobytes() for rank in inputs}) == 4
    if op.pattern.combines:  # SwiGLU leaves no integers, so its result is compared with a range.
        return
    d = np.concatenate([result["d"].value for result in golden.expected(op, inputs, op.dtypes[0])])
    assert 8 < np.abs(d).max() < 128
    assert (d == np.round(d)).all()


@pytest.mark.parametrize(
    "pattern", [name for name, pattern in PATTERNS.items() if pattern.grouped and not pattern.top_k]
)
def test_exact_token_tables_have_an_empty_expert_and_a_rank_that_receives_nothing(pattern):
    op = operator(pattern, experts_per_rank=3)
    inputs = make_inputs(op, op.workload(90, 4, 4, 3), op.dtypes[0], seed=5, exact=True)
    received = sorted(len(result["d"].value) for result in golden.expected(op, inputs, op.dtypes[0]))
    assert received[0] == 0 < received[1] < received[2]
    assert 0 in sum(rank["local_tokens"] for rank in inputs)


@pytest.mark.parametrize("value", [1, 2, 3, 21, 48, 2000])
def test_a_negated_condition_is_its_opposite(value):
    op = operator("grouped_matmul_alltoallv")
    usual = limits.variables(op, op.workload(8, 8, 8, 2), op.tiling())
    for name in usual:
        values = {**usual, name: value}
        for condition in limits.conditions(op):
            assert condition.formula.evaluate(values) != condition.formula.negated.evaluate(values)
