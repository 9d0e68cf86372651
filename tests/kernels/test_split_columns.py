"""`split: columns`, against the formulas that CANN publishes for MatmulAlltoAll and AlltoAllMatmul."""

import numpy as np
import pytest

from scaffold.errors import BadInput
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from tools.matrix import operator_of, spec_text

RANKS, M, N, K = 3, 12, 18, 10


def operator(pattern, **choices):
    return operator_of(spec_text("myop", {"pattern": pattern, "split": "columns", "dtypes": ["fp16"], **choices}))


def all_to_all(sent):
    """Each rank's array has a part for each rank on its first axis, and so has what it gets."""
    return np.stack(sent).swapaxes(0, 1)


def run(op):
    inputs = make_inputs(op, op.workload(M, N, K, RANKS), op.dtypes[0], seed=3, exact=False)
    return golden.widened(inputs), [each["d"] for each in golden.expected(op, inputs, op.dtypes[0])]


def assert_close(got, wanted):
    np.testing.assert_allclose(got.value, wanted, rtol=2e-3, atol=4e-3)
    assert (got.high - got.low).max() < 0.02


@pytest.mark.parametrize("int8", [False, True])
def test_matmul_then_all_to_all(int8):
    op = operator("matmul_alltoall", epilogue=["dequant"] * int8 + ["bias"], dtypes=["int8" if int8 else "fp16"])
    ranks, results = run(op)
    products = [rank["a"] @ rank["b"] for rank in ranks]
    if int8:
        products = [x * r["token_scale"][:, None] * r["channel_scale"] for x, r in zip(products, ranks, strict=True)]
    received = all_to_all([x.reshape(M, RANKS, N // RANKS).transpose(1, 0, 2) for x in products])
    for rank, parts, result in zip(ranks, received, results, strict=True):
        assert_close(result, parts.reshape(RANKS * M, N // RANKS) + rank["bias"])


def test_all_to_all_then_matmul():
    ranks, results = run(operator("alltoall_matmul", epilogue=["bias"]))
    received = all_to_all([rank["a"].reshape(RANKS, M // RANKS, K) for rank in ranks])
    for rank, parts, result in zip(ranks, received, results, strict=True):
        assert_close(result, parts.transpose(1, 0, 2).reshape(M // RANKS, RANKS * K) @ rank["b"] + rank["bias"])


def test_all_to_all_then_static_int8_matmul():
    ranks, results = run(operator("alltoall_matmul", dtypes=["int8"], dequant={"a_scale": "tensor", "bias": True}))
    received = all_to_all([rank["a"].reshape(RANKS, M // RANKS, K) for rank in ranks])
    for rank, parts, result in zip(ranks, received, results, strict=True):
        product = parts.transpose(1, 0, 2).reshape(M // RANKS, RANKS * K) @ rank["b"]
        assert_close(result, (product + rank["dequant_bias"]) * rank["a_scale"] * rank["channel_scale"])


def test_all_to_all_then_int8_matmul_with_a_scale_for_each_token():
    """x1_scale has a value for each of the M rows, and a rank uses those of the rows that it gets."""
    ranks, results = run(operator("alltoall_matmul", dtypes=["int8"], epilogue=["dequant"]))
    received = all_to_all([rank["a"].reshape(RANKS, M // RANKS, K) for rank in ranks])
    for number, (rank, parts, result) in enumerate(zip(ranks, received, results, strict=True)):
        product = parts.transpose(1, 0, 2).reshape(M // RANKS, RANKS * K) @ rank["b"]
        assert_close(result, product * rank["token_scale"].reshape(RANKS, -1, 1)[number] * rank["channel_scale"])


def test_halves_are_those_of_a_share():
    op = operator("matmul_alltoall", epilogue=["swiglu"])
    assert op.outputs[0].shape_text == "[ranks * M, N / ranks / 2]"
    meets = {n: all(c.formula.evaluate({"n": n, "ranks": 2}) for c in op.shape_conditions) for n in (6, 7, 8)}
    assert meets == {6: False, 7: False, 8: True}


@pytest.mark.parametrize(
    ("pattern", "choices", "words"),
    [
        ("matmul_allreduce", {}, "Drop split; it is for matmul_alltoall, alltoall_matmul"),
        ("matmul_alltoall", {"test": {"ranks": [4], "shapes": [{"m": 8, "n": 6, "k": 8}]}}, "ranks must divide N"),
    ],
)
def test_refusals(pattern, choices, words):
    with pytest.raises(BadInput) as caught:
        operator(pattern, **choices)
    assert any(words in f"{each.cause} {each.hint}" for each in caught.value.problems)
