"""Shipped operators on the simulator, against NumPy from CANN's manuals of MatmulAllReduce and AlltoAllMatmul."""

import json

import ml_dtypes
import numpy as np
import pytest

from tools.matrix import ROOT

RANKS = 3


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def run(cli, sandbox, tmp_path):
    """Runs a spec of operators/ with any further lines. Returns each rank's arrays, and the bytes on all links."""

    def run(name, problem, *flags, more=""):
        spec, case = tmp_path / f"{name}.yaml", f"r{RANKS}-{problem}-real-example"
        spec.write_text((ROOT / "operators" / spec.name).read_text(encoding="utf-8") + more)
        succeeds(cli("new", "--spec", spec, cwd=sandbox))
        flags = ("--backend", "sim", "--case", case, "--dump", tmp_path / name, "--format", "json", *flags)
        (result,) = json.loads(succeeds(cli("verify", name, *flags, cwd=sandbox)))["operators"][0]["cases"]
        files = (np.load(tmp_path / name / case / f"rank_{rank}.npz") for rank in range(RANKS))
        ranks = [{key: values.astype(np.float64) for key, values in file.items()} for file in files]
        return ranks, sum(link["bytes"] for link in result["counters"]["links"])

    return run


def bf16(x):
    return x.astype(np.float32).astype(ml_dtypes.bfloat16).astype(np.float64)


def int8(x):
    return np.clip(np.rint(x), -128, 127)


def assert_close(got, want, error):
    assert (np.abs(got - want) <= error * np.abs(want).max()).all()


def w8a8(rank, x3=0):
    """dequantScale * pertokenScale * (x1 @ x2 + bias) + x3"""
    per_token = rank["token_scale"][:, None] if "token_scale" in rank else 1
    return rank["channel_scale"] * per_token * (rank["a"] @ rank["b"] + rank["dequant_bias"]) + x3


def test_a_bias_and_a_residual_count_once(run):
    """allreduce(x1 @ x2 + bias + x3), where only one rank passes the last two."""
    ranks, _ = run("row_parallel_projection", "bf16-nt-m70n300k40")
    for own in ranks:
        terms = (rank["a"] @ rank["b"] + (own["bias"] + own["residual"]) * (rank is own) for rank in ranks)
        assert_close(own["d"], sum(terms), 2**-7)


def test_w8a8_gives_the_same_maths_with_half_the_bytes_when_its_sum_travels_as_int8(run):
    m, n = 1100, 600  # Of a smaller product, every rank would sum all.
    ranks, usual_bytes = run("w8a8_row_parallel_projection", f"int8-nn-m{m}n{n}k70")
    for own in ranks:  # The residual counts once, as an x3 does that only one rank passes.
        assert_close(own["d"], sum(w8a8(rank, own["residual"] * (rank is own)) for rank in ranks), 2**-10)

    ranks, int8_bytes = run("w8a8_int8_allreduce", f"int8-nn-m{m}n{n}k70")
    first, second = ranks[0]["comm_quant_scale_1"], ranks[0]["comm_quant_scale_2"]
    want = bf16(int8(sum(int8(w8a8(rank) / first) for rank in ranks) * (first / second)) * second)
    for own in ranks:  # float64 may put a tie on its other side.
        assert np.mean(own["d"] != want) < 1e-3
        assert (np.abs(own["d"] - want) <= 3 * second).all()
    assert 2 * int8_bytes == usual_bytes == 2 * (RANKS - 1) * m * n * 2


def test_static_w8a8_adds_each_ranks_bias_before_its_scales(run):
    ranks, _ = run("w8a8_static_projection", "int8-nt-m70n300k90")
    assert "token_scale" not in ranks[0]
    for own in ranks:
        assert_close(own["d"], sum(map(w8a8, ranks)), 2**-7)


CANCELLING = """
import numpy as np

def inputs(ranks, rng):
    k, n = ranks[0]["b"].shape
    full = {name: np.full(ranks[0][name].shape, 127) for name in "ab"}
    return [{**full, "channel_scale": np.ones(n), "dequant_bias": np.arange(n) - 127 * 127 * k} for _ in ranks]

def reference(ranks):
    return [{} for _ in ranks]
"""


def test_the_bias_cancels_a_product_that_fp32_cannot_hold(run, tmp_path):
    (tmp_path / "cancelling.py").write_text(CANCELLING)
    ranks, _ = run("w8a8_static_projection", "int8-nt-m5n40k4201", more="reference: cancelling.py\n")
    assert (ranks[0]["d"] == RANKS * np.arange(40)).all()


def test_quant_sends_int8_and_gives_what_quantising_after_the_exchange_would(run):
    """AlltoAllMatmul with dynamic quantisation: exchange, put the parts side by side, quantise each row, multiply."""
    m, k = 210, 300
    ranks, link_bytes = run("quant_exchange_projection", f"bf16-nt-m{m}n70k{k}")
    for number, own in enumerate(ranks):
        rows = np.hstack([np.split(rank["a"], RANKS)[number] for rank in ranks])
        scale = np.abs(rows).max(axis=1, keepdims=True) / 127
        steps = rows / np.where(scale, scale, 1)
        want = int8(steps) @ own["b"] * scale * own["channel_scale"] + own["bias"]
        ties = np.abs(steps % 1 - 0.5) < 1e-4
        either_way = ties @ np.abs(own["b"]) * scale * own["channel_scale"]
        assert (np.abs(own["d"] - want) <= either_way + 2**-8 * (np.abs(want) + either_way) + 1e-5).all()
    assert link_bytes == (RANKS - 1) * m * (k + 4 * RANKS)  # Each rank reads every peer's scale for each row.


def test_int4_weights_are_converted_by_group_while_the_cube_cores_are_at_work(run, tmp_path):
    trace = tmp_path / "trace.json"
    ranks, _ = run("w4a16_row_parallel_projection", "bf16-nt-m20n2100k300", "--trace", trace)
    assert (ranks[0]["b"].min(), ranks[0]["b"].max(), ranks[0]["antiquant_scale"].shape) == (-8, 7, (3, 2100))

    def weight(rank):
        """(x2 + antiquantOffset) * antiquantScale"""
        offset, scale = (np.repeat(rank[name], 128, axis=0)[:300] for name in ("antiquant_offset", "antiquant_scale"))
        return (rank["b"] + offset) * scale

    for own in ranks:
        assert_close(own["d"], sum(rank["a"] @ weight(rank) for rank in ranks), 2**-7)
    events = [each for each in json.loads(trace.read_text())["traceEvents"] if each["ph"] == "X" and each["pid"] == 0]
    products, conversions = ([each["ts"] for each in events if each["name"] == kind] for kind in ("Mmad", "Brcb"))
    assert min(products) < max(conversions)


def test_swiglu_follows_the_gather(run):
    ranks, _ = run("gate_up_swiglu", "bf16-nt-m9n600k40")
    for own in ranks:
        gate, up = np.split(np.concatenate([rank["a"] for rank in ranks]) @ own["b"], 2, axis=1)
        assert_close(own["d"], gate / (1 + np.exp(-gate)) * up, 2**-6)


def test_a_batch_invariant_sum_is_rounded_once(run):
    ranks, _ = run("batch_invariant_projection", "bf16-nt-m70n300k40")
    want = bf16(sum(bf16(rank["a"] @ rank["b"]) for rank in ranks))
    for own in ranks:  # The cube cores add in fp32, so a rare product rounds the other way.
        assert np.mean(own["d"] != want) < 1e-3
        assert (own["d"] == ranks[0]["d"]).all()
