"""The range of an output accepts what a correct kernel gives, and nothing with a wrong constant or rounding."""

import ml_dtypes
import numpy as np
import pytest

from scaffold.model.dtypes import FP16
from scaffold.verify.compare import compare_with_range
from scaffold.verify.contract import SpecContract, Trial
from tools.matrix import ROOT, operator_of, spec_text

F32 = np.float32


def gelu(x, cubic=0.044715):
    return x / (1 + np.exp(F32(-1.5957691) * (x + F32(cubic) * x * x * x)))


def rmsnorm(x, t, eps=1e-6, more=0):
    return x / np.sqrt((x * x).sum(1, keepdims=True) / F32(x.shape[1] + more) + F32(eps)) * t["gamma"]


def quant(x, most=127):
    return x / np.maximum(np.abs(x).max(1, keepdims=True) / F32(most), F32(1e-37))


def truncated(values):
    near = values.astype(np.float16)
    return np.where(np.abs(near) > np.abs(values), np.nextafter(near, np.float16(0)), near)


def away_from_zero(values):
    return np.sign(values) * np.floor(np.abs(values) + 0.5)


HALVED = {"epilogue": ["x = x * 0.5"], "tensors": {"d": {"dtype": "int8"}}}
KERNELS = {
    "a GELU constant": ({"epilogue": ["gelu"]}, lambda x, t: gelu(x), lambda x, t: gelu(x, 0.045)),
    "truncation": ({"epilogue": ["bias"]}, lambda x, t: x + t["bias"], lambda x, t: truncated(x + t["bias"])),
    "epsilon": ({"epilogue": ["rmsnorm"]}, rmsnorm, lambda x, t: rmsnorm(x, t, eps=2e-6)),
    "the width of a mean": ({"epilogue": ["rmsnorm"]}, rmsnorm, lambda x, t: rmsnorm(x, t, more=1)),
    "128 for 127": ({"epilogue": ["quant"]}, lambda x, t: np.rint(quant(x)), lambda x, t: np.rint(quant(x, 128))),
    "a floor": ({"epilogue": ["quant"]}, lambda x, t: np.rint(quant(x)), lambda x, t: np.floor(quant(x))),
    "ties away from zero": (HALVED, lambda x, t: np.rint(x / 2), lambda x, t: away_from_zero(x / 2)),
}


def passes(choices, kernel, *, ranks=2, dtype=None, exact=False, order=1):
    """An AllReduce as the cores do it: each product is rounded, and so is each partial sum."""
    op = operator_of(spec_text("op", choices))
    trial = Trial(op.workload(70, 299, 200, ranks), dtype or op.dtypes[0], exact)
    contract = SpecContract(op, ROOT, ROOT / "operator.yaml", strict=True)
    inputs, element = contract.inputs(trial, 0), trial.dtype.numpy
    total = np.zeros((70, 299), element)
    for rank in inputs[::order]:
        part = (rank["a"].astype(np.float64) @ rank["b"].astype(np.float64)).astype(F32).astype(element)
        total = (total.astype(F32) + part.astype(F32)).astype(element)
    got = kernel(total.astype(F32), {name: values.astype(F32) for name, values in inputs[0].items()})
    d, stored_as = op.outputs[0], contract.dtype_of(op.outputs[0], trial).numpy
    want = contract.accepted(d, trial, contract.expected(trial, inputs)[0]["d"])
    assert not np.isnan(want.low).any()
    got = np.clip(got, -128, 127) if stored_as == np.int8 else got
    return compare_with_range("D", 0, got.astype(stored_as), want) is None


@pytest.mark.parametrize("slip", KERNELS)
def test_a_small_slip_fails(slip):
    choices, right, wrong = KERNELS[slip]
    verdicts = {
        kernel: [passes(choices, kernel, dtype=FP16, exact=exact) for exact in (False, True)]
        for kernel in (right, wrong)
    }
    assert all(verdicts[right])
    assert not all(verdicts[wrong])


@pytest.mark.parametrize("ranks", [1, 3, 8])
@pytest.mark.parametrize("dtype", ["fp16", "bf16"])
def test_the_ranks_may_be_summed_in_any_order(ranks, dtype):
    for order in (1, -1):
        assert passes({"epilogue": ["rmsnorm"], "dtypes": [dtype]}, rmsnorm, ranks=ranks, order=order)


def test_rounding_to_bf16_is_that_of_ml_dtypes():
    from scaffold.model.maths.bounds import rounded

    values = np.concatenate([np.random.default_rng(0).standard_normal(9999, F32), np.arange(250, 600, dtype=F32)])
    assert np.array_equal(rounded(values, "bf16"), values.astype(ml_dtypes.bfloat16).astype(F32))
