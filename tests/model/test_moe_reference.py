"""The references of the top-k dispatch and of moe_ffn, against loops that follow one token at a time.

The layer and its capacity are those of vllm-ascend's dispatch_ffn_combine, where the capacity is max_output_size.
"""

import subprocess
import sys

import numpy as np
import pytest

from scaffold.checkout import Checkout
from scaffold.model.patterns.experts import Routing
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from scaffold.model.reference.routings import routings_of
from scaffold.model.storage import Storage
from scaffold.render.operator import render
from tools.matrix import operator_of, spec_text

RANKS, M, N, K, OWNED, TOP_K = 3, 11, 12, 20, 2, 3
DISPATCH = "alltoallv_grouped_matmul"
WITH_CAPACITY = {"top_k": TOP_K, "capacity": "m * top_k + 2"}
CAPACITY = M * TOP_K + 2


def operator(pattern, **choices):
    return operator_of(spec_text("myop", {"pattern": pattern, "dtypes": ["fp16"], "transposes": ["nn"], **choices}))


def run(op, routing=Routing.UNEVEN):
    inputs = make_inputs(op, op.workload(M, N, K, RANKS), op.dtypes[0], seed=3, exact=False, routing=routing)
    return golden.widened(inputs), golden.expected(op, inputs, op.dtypes[0])


def rows_of(ranks, owner):
    """(expert among the owner's, home rank, token, slot) of each row that a rank is sent, in the order of D."""
    return [
        (expert, home, token, slot)
        for expert in range(OWNED)
        for home, rank in enumerate(ranks)
        for (token, slot), named in np.ndenumerate(rank["expert_ids"])
        if named == owner * OWNED + expert
    ]


def swiglu(x):
    gate, up = np.split(x, 2)
    return gate / (1 + np.exp(-gate)) * up


def times(row, weights, scale=None):
    """With a scale for each column, the row is quantised first."""
    if scale is None:
        return row @ weights
    step = np.abs(row).max() / 127
    return (np.rint(row / step) if step else row) @ weights * scale * step


def assert_counts(output, rows, capacity):
    assert list(output["expert_rows"].value) == [sum(row[0] == e for row in rows[:capacity]) for e in range(OWNED)]
    assert list(output["dropped_rows"].value) == [len(rows[capacity:])]


@pytest.mark.parametrize("routing", Routing)
@pytest.mark.parametrize("int8", [False, True])
def test_the_layer(routing, int8):
    ranks, outputs = run(operator("moe_ffn", **WITH_CAPACITY, prologue=["quant"] * int8, epilogue="residual"), routing)
    wanted = [rank["residual"].copy() for rank in ranks]
    for owner, weights in enumerate(ranks):
        rows = rows_of(ranks, owner)
        assert_counts(outputs[owner], rows, CAPACITY)
        for expert, home, token, slot in rows[:CAPACITY]:
            first, second = (weights[name][expert] if int8 else None for name in ("channel_scale", "w2_scale"))
            hidden = swiglu(times(ranks[home]["a"][token], weights["w1"][expert], first))
            wanted[home][token] += ranks[home]["probs"][token, slot] * times(hidden, weights["w2"][expert], second)
    for output, d in zip(outputs, wanted, strict=True):
        np.testing.assert_allclose(output["d"].value, d, rtol=4e-3, atol=8e-3)
        assert np.quantile(output["d"].high - output["d"].low, 0.8) < 0.02


@pytest.mark.parametrize("routing", Routing)
def test_the_dispatch(routing):
    op = operator(DISPATCH, **WITH_CAPACITY, prologue=["x = x * smooth[column]"], epilogue=["bias", "swiglu"])
    ranks, outputs = run(op, routing)
    for owner, (rank, output) in enumerate(zip(ranks, outputs, strict=True)):
        rows = rows_of(ranks, owner)
        assert_counts(output, rows, CAPACITY)
        wanted = [
            swiglu(ranks[home]["a"][token] * ranks[home]["smooth"] @ rank["b"][expert] + rank["bias"][expert])
            for expert, home, token, _ in rows[:CAPACITY]
        ]
        np.testing.assert_allclose(output["d"].value, np.reshape(wanted, (-1, N // 2)), rtol=8e-3, atol=8e-3)


def test_the_routings_are_what_they_are_called():
    op = operator("moe_ffn", **WITH_CAPACITY)
    assert routings_of(op.pattern) == list(Routing)
    ids = {each: np.stack([rank["expert_ids"] for rank in run(op, each)[0]]) for each in Routing}
    busiest = {each: np.bincount(named[named >= 0] // OWNED, minlength=1).max() for each, named in ids.items()}
    assert (busiest[Routing.AT_CAPACITY], busiest[Routing.PAST_CAPACITY]) == (CAPACITY, CAPACITY + 1)
    assert (ids[Routing.NO_TOKENS] == -1).all()
    assert len(np.unique(ids[Routing.ONE_EXPERT])) == 1
    assert (np.ptp(ids[Routing.REPEATED_IDS], axis=2) == 0).all()
    assert {-1, -2, RANKS * OWNED, 2**31 - 1, -(2**31)} <= set(ids[Routing.BAD_IDS].ravel())


@pytest.mark.parametrize("pattern", [DISPATCH, "grouped_matmul_alltoallv"])
def test_one_table_says_what_the_two_do(pattern):
    (split, wanted), (whole, got) = (run(operator(pattern, token_table=form)) for form in ("split", "whole"))
    for rank, (one, other) in enumerate(zip(got, wanted, strict=True)):
        assert (whole[0]["token_table"][rank] == split[rank]["local_tokens"]).all()
        assert (one["d"].value == other["d"].value).all()


def test_a_capacity_keeps_the_first_rows_of_a_dispatch_with_tables():
    (_, whole), (_, capped) = run(operator(DISPATCH)), run(operator(DISPATCH, capacity=M - 1))
    assert any(each["dropped_rows"].value for each in capped)
    for one, other in zip(capped, whole, strict=True):
        np.testing.assert_allclose(one["d"].value, other["d"].value[: M - 1], atol=1e-5)
        assert one["expert_rows"].value.sum() + one["dropped_rows"].value == len(other["d"].value)


@pytest.mark.parametrize(
    ("pattern", "choices"),
    [
        ("moe_ffn", {"epilogue": ["rmsnorm"]}),
        ("moe_ffn", {**WITH_CAPACITY, "dtypes": ["int8"], "epilogue": ["dequant"]}),
        (DISPATCH, {**WITH_CAPACITY, "epilogue": ["bias", "residual"]}),
        (DISPATCH, {"token_table": "whole", "capacity": 9, "prologue": ["bias"]}),
        ("grouped_matmul_alltoallv", {"token_table": "whole"}),
    ],
)
def test_the_data_script_accepts_what_verify_expects(make_sandbox, tmp_path, pattern, choices):
    op = operator(pattern, **choices)
    for file in render(op, Checkout(make_sandbox())).files:
        if file.path.endswith(".py"):
            (tmp_path / file.path.rpartition("/")[2]).write_text(file.text, encoding="utf-8")
    dtype, workload = op.dtypes[0], op.workload(M, N, K, RANKS)

    def script(action):
        arguments = map(str, (dtype.code, RANKS, M, N, K, 0, 0, tmp_path))
        return subprocess.run([sys.executable, tmp_path / "gen_data.py", action, *arguments]).returncode

    def storage(tensor):
        return Storage(tensor, op.dtype_of(tensor, dtype), workload)

    assert script("generate") == 0
    inputs = [{each.name: storage(each).read(tmp_path / each.file(r)) for each in op.inputs} for r in range(RANKS)]
    for rank, outputs in enumerate(golden.expected(op, inputs, dtype)):
        for tensor in op.outputs:
            whole = np.zeros(tensor.dims(workload), np.float32)
            whole[: len(outputs[tensor.name].value)] = outputs[tensor.name].value
            storage(tensor).write(whole, tmp_path / tensor.file(rank))
    assert script("compare") == 0
    storage(tensor).write(whole + 1, tmp_path / tensor.file(rank))
    assert script("compare") == 1
