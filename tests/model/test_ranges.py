"""The range of an output accepts what a correct kernel gives, and nothing with a wrong constant or rounding."""

import ml_dtypes
import numpy as np
import pytest

from scaffold.model.dtypes import FP16
from scaffold.model.maths.bounds import around, rounded
from scaffold.verify.data.compare import compare_with_range
from scaffold.verify.data.contract import SpecContract, Trial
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
    "a distant limit": (
        {"epilogue": ["x = clip(x, -448, 448)"]},
        lambda x, t: np.clip(x, -448, 448),
        lambda x, t: np.clip(x, -448, 240),
    ),
    "a limit on a tensor": (
        {"epilogue": ["x = where(p[row] >= 100, x, 0)"]},
        lambda x, t: np.where(t["p"][:, None] >= 100, x, 0),
        lambda x, t: np.where(t["p"][:, None] >= 20, x, 0),
    ),
    "epsilon after a bias": (
        {"epilogue": ["bias", "rmsnorm"]},
        lambda x, t: rmsnorm(x + t["bias"], t),
        lambda x, t: rmsnorm(x + t["bias"], t, eps=0),
    ),
    "a row of zeros": (
        {"epilogue": ["x = tanh(x)", "quant"]},
        lambda x, t: np.rint(quant(np.tanh(x))),
        lambda x, t: np.rint(quant(np.tanh(x))) + ~x.any(axis=1, keepdims=True),
    ),
    "a reduction of columns alone": (
        {"epilogue": ["s = row_sum(g[column])", "x = g[column] - s"], "outputs": ["s"]},
        lambda x, t: np.tile(t["g"] - t["g"].sum(), (len(x), 1)),
        lambda x, t: np.tile(t["g"] - t["g"][1:].sum(), (len(x), 1)),
    ),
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
    values = np.concatenate([np.random.default_rng(0).standard_normal(9999, F32), np.arange(250, 600, dtype=F32)])
    assert np.array_equal(rounded(values, "bf16"), values.astype(ml_dtypes.bfloat16).astype(F32))


def test_an_output_from_the_users_reference_is_judged_by_its_own_size():
    small = np.linspace(1e-4, 2e-4, 40)
    assert compare_with_range("S", 0, np.zeros(40), around(small, "fp32", 0.04))
    assert not compare_with_range("S", 0, small * 1.01, around(small, "fp32", 0.04))
    counts = np.full(40, 584.0)
    assert compare_with_range("S", 0, counts + 1, around(counts, "int32", 0.04, exact=True))


def test_a_case_stays_exact_if_the_user_chooses_only_a_mask(tmp_path):
    tensors = {
        "mask": {"shape": ["m", "n"], "dtype": "int8"},
        "kept": {"shape": ["m"], "dtype": "int32", "output": True},
    }
    (tmp_path / "reference.py").write_text(
        "def inputs(ranks):\n    return [{'mask': rank['mask'] > 0} for rank in ranks]\n"
        "def reference(ranks):\n    return [{'kept': rank['mask'].sum(axis=1)} for rank in ranks]\n"
    )
    op = operator_of(spec_text("op", {"tensors": tensors, "reference": "reference.py"}))
    contract, trial = (
        SpecContract(op, tmp_path, tmp_path / "op.yaml", strict=True),
        Trial(op.workload(9, 999, 8, 2), FP16, True),
    )
    kept = contract.expected(trial, contract.inputs(trial, 0))[0]["kept"]
    assert kept.value.min() > 300
    assert np.array_equal(kept.low, kept.high)
