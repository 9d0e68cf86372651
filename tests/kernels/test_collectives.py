"""The collectives with no matmul: their references against plain NumPy, how they do without K, and the refusals."""

import json
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

from scaffold.errors import BadInput
from scaffold.model import formats
from scaffold.model.maths.bounds import Bounded, rounded
from scaffold.model.reference import golden
from scaffold.model.reference.exchange import mx_quantised
from scaffold.model.reference.inputs import make_inputs
from scaffold.spec.shapes import read_shapes
from tools.matrix import operator_of, spec_text

RANKS, M, N = 3, 12, 96
BF16 = ml_dtypes.bfloat16


def operator(pattern, **choices):
    return operator_of(spec_text("myop", {"pattern": pattern, "dtypes": ["bf16"], **choices}))


def run(op):
    """The inputs of all ranks, stacked, and the outputs likewise."""
    inputs = make_inputs(op, op.workload(M, N, 1, RANKS), op.dtypes[0], seed=3, exact=False)
    outputs = golden.expected(op, inputs, op.dtypes[0])
    given = {name: np.stack([rank[name] for rank in golden.widened(inputs)]) for name in inputs[0]}
    return given, {name: np.stack([rank[name].value for rank in outputs]) for name in outputs[0]}


def summed(a):
    return ((a[0] + a[1]) + a[2]).astype(BF16).astype(np.float32)


def gathered(a):
    return np.stack([a.reshape(-1, *a.shape[2:])] * RANKS)


def exchanged(a):
    return a.reshape(RANKS, RANKS, M // RANKS, -1).swapaxes(0, 1).reshape(a.shape)


def columns_for_rows(a):
    return a.reshape(RANKS, M, RANKS, N // RANKS).transpose(2, 0, 1, 3).reshape(RANKS, RANKS * M, N // RANKS)


@pytest.mark.parametrize(
    ("pattern", "choices", "wanted"),
    [
        ("allgather", {}, gathered),
        ("alltoall", {}, exchanged),
        ("alltoall", {"split": "columns"}, columns_for_rows),
        ("reduce_scatter", {}, lambda a: summed(a).reshape(RANKS, M // RANKS, N)),
        ("allreduce", {}, lambda a: np.stack([summed(a)] * RANKS)),
    ],
)
def test_each_collective_to_the_bit(pattern, choices, wanted):
    given, results = run(operator(pattern, **choices))
    np.testing.assert_array_equal(results["d"], wanted(given["a"]))


def test_allreduce_with_add_and_rmsnorm():
    steps = ["h = x + residual[row, column]", "x = h", "rmsnorm"]
    given, results = run(operator("allreduce", epilogue=steps, outputs=["h"]))
    h = summed(given["a"]).astype(np.float64) + given["residual"]
    wanted = h / np.sqrt((h * h).mean(axis=-1, keepdims=True) + 1e-6) * given["gamma"][:, None]
    np.testing.assert_allclose(results["h"], h, rtol=2**-8)
    np.testing.assert_allclose(results["d"], wanted, rtol=2**-8 + 1e-6)


@pytest.mark.parametrize(
    ("pattern", "choices", "rows", "scales"),
    [
        ("allgather", {}, gathered, gathered),
        ("alltoall", {}, exchanged, exchanged),
        ("alltoall", {"split": "columns"}, columns_for_rows, gathered),
    ],
)
def test_int8_rows_travel_with_their_scales(pattern, choices, rows, scales):
    given, results = run(operator(pattern, prologue=["quant"], **choices))
    scale = np.abs(given["a"]).max(axis=-1) / np.float32(127)
    whole = np.rint(given["a"] / np.maximum(scale, np.float32(1e-37))[..., None])
    np.testing.assert_array_equal(results["d"], rows(whole))
    np.testing.assert_array_equal(results["d_scale"], scales(scale))

    _, restored = run(operator(pattern, prologue=["quant"], epilogue=["dequant"], **choices))
    assert list(restored) == ["d"]
    np.testing.assert_array_equal(restored["d"], rows((whole * scale[..., None]).astype(BF16).astype(np.float32)))


def test_a_store_to_an_8_bit_float_rounds_as_its_table_of_codes_does():
    for name, largest in (("hif8", 2**15), ("fp8_e4m3", 448)):
        table = formats.code_values(name)
        finite = np.sort(table[np.isfinite(table)])
        ties = (finite[1:] + finite[:-1]) / 2
        values = np.concatenate([finite, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
        np.testing.assert_array_equal(rounded(values, name), table[formats.nearest_codes(values, name)])
        assert finite[-1] == largest
    too_large = np.array([-1e6, 40959, 40960], np.float32)
    assert rounded(too_large, "hif8").tolist() == [-np.inf, 2**15, np.inf]
    assert rounded(too_large, "fp8_e4m3").tolist() == [-448, 448, 448]


def test_mxfp8_is_that_of_the_open_compute_project():
    rng = np.random.default_rng(0)
    groups = (rng.standard_normal((40, 3, 32)) * np.exp2(rng.uniform(-125, 120, (40, 3, 1)))).astype(np.float32)
    groups[0, 0], groups[1, 1] = 0, np.linspace(-511, 511, 32)
    with np.errstate(divide="ignore"):
        scale = np.exp2(np.maximum(np.floor(np.log2(np.abs(groups).max(axis=-1).astype(np.float64))) - 8, -127))
    wanted = np.clip(groups / scale[..., None], -448, 448).astype(ml_dtypes.float8_e4m3fn).astype(np.float32)
    elements, scales = mx_quantised(Bounded(groups.reshape(40, -1)))
    np.testing.assert_array_equal(scales.value, scale)
    np.testing.assert_array_equal(elements.low, wanted.reshape(40, -1))
    np.testing.assert_array_equal(elements.high, elements.low)


def test_shapes_need_no_k(tmp_path):
    op = operator("allgather", test={"shapes": [{"m": 6, "n": 5}, {"m": 7, "n": 5, "k": 99}]})
    assert op.test_shapes == ((6, 5, 1), (7, 5, 1))
    for text in ("M,N\n6,5\n", "M,K,N\n6,4096,5\n"):
        (tmp_path / "shapes.csv").write_text(text)
        assert [row[:3] for row in read_shapes(tmp_path / "shapes.csv", needs_k=False)] == [(6, 5, 1)]


def test_8_bit_floats_travel_on_ascend950_and_the_data_script_takes_any_k(cli, sandbox, tmp_path):
    choices = {
        "pattern": "allgather",
        "arch": "ascend950",
        "dtypes": ["bf16"],
        "prologue": ["y = x * 100", "x = x * x * x * 1000"],
        "outputs": ["y"],
        "tensors": {"d": {"dtype": "hif8"}, "y": {"dtype": "fp8_e4m3"}},
    }
    (tmp_path / "op.yaml").write_text(spec_text("myop", choices))
    assert cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox).returncode == 0
    assert (sandbox / "examples/myop/scripts/test_shapes.csv").read_text().startswith("M,N\n")
    case = "r2-bf16-nn-m37n299k1-real-example"
    done = cli("verify", "--case", case, "--dump", tmp_path / "dump", "--format", "json", cwd=sandbox)
    assert json.loads(done.stdout)["verdict"] == "passed"
    arrays = np.load(tmp_path / "dump" / case / "rank_1.npz")
    assert (arrays["d"].shape, np.abs(arrays["d"]).max(), np.abs(arrays["y"]).max()) == ((74, 299), np.inf, 448)

    script = [sys.executable, sandbox / "examples/myop/scripts/gen_data.py", "generate", "27", "2", "4", "6"]
    for k in ("1", "4096"):
        subprocess.run([*script, k, "0", "0", tmp_path / k], check=True)
    assert (tmp_path / "1/golden_d_0.bin").read_bytes() == (tmp_path / "4096/golden_d_0.bin").read_bytes()


MX = {"arch": "ascend950", "tensors": {"d": {"dtype": "mxfp8"}}}


@pytest.mark.parametrize(
    ("pattern", "choices", "words"),
    [
        ("allgather", {"tiles": [{"m": 128, "n": 256}]}, "no matmul, so tiles has no meaning"),
        ("allreduce", {"reduce_dtype": "int8"}, "no matmul, so reduce_dtype has no meaning"),
        ("allgather", {"transposes": ["nt"]}, "has no B"),
        ("allgather", {"dtypes": ["int8"]}, "end the prologue with quant"),
        ("allgather", {"requires": ["k % 2 == 0"]}, "`k` cannot be used here"),
        ("allgather", {"epilogue": ["dequant"]}, "there is none"),
        ("allgather", {"prologue": ["quant"], "tensors": {"d": {"dtype": "fp16"}}}, "gives d in int8"),
        ("allgather", {"prologue": ["d_scale = x", "quant"], "outputs": ["d_scale"]}, "Rename yours"),
        ("allreduce", {"prologue": ["quant"]}, "a scale of its own"),
        ("allgather", {"tensors": {"d": {"dtype": "int8"}}}, "if the prologue has a statement"),
        ("allreduce", MX, "with allgather or alltoall and no epilogue"),
        ("allgather", {**MX, "arch": "atlas_a2"}, "Atlas A2 has no mxfp8"),
        ("allgather", {**MX, "test": {"shapes": [{"m": 4, "n": 48}]}}, "N must be a multiple of 32"),
        ("allgather", {**MX, "epilogue": ["bias"], "tensors": {"bias": {"dtype": "hif8"}}}, "cannot load it"),
        ("reduce_scatter", {"test": {"ranks": [4], "shapes": [{"m": 6, "n": 8}]}}, "ranks must divide M"),
        ("allgather_matmul", {"test": {"shapes": [{"m": 6, "n": 8}]}}, "'test.shapes' needs 'k'"),
    ],
)
def test_refusals(pattern, choices, words):
    with pytest.raises(BadInput) as caught:
        operator(pattern, **choices)
    assert any(words in f"{each.cause} {each.hint}" for each in caught.value.problems)
