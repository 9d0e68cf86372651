"""Kernels that use the language, on the simulator."""

import json
import re

import numpy as np
import pytest

from tools.matrix import ROOT, spec_text
from tools.programs import random_choices


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def silu(x):
    return x / (1 + np.exp(-x))


def rms_norm(x, weight, eps):
    return weight * x / np.sqrt(np.mean(x**2, axis=-1, keepdims=True) + eps)


def add_rmsnorm(ranks, own):
    h = sum(rank["a"] @ rank["b"] for rank in ranks) + ranks[own]["residual"]
    return {"h": h, "d": rms_norm(h, ranks[own]["gamma"], ranks[own]["eps"])}


def swiglu_quant(ranks, own):
    gate, up = np.split(np.concatenate([rank["a"] for rank in ranks]) @ ranks[own]["b"], 2, axis=1)
    y = silu(gate) * up
    scale = np.abs(y).max(axis=1) / 127
    return {"d": y / np.where(scale, scale, 1)[:, None], "d_scale": scale}


def rmsnorm_gather(ranks, own):
    return {"d": np.concatenate([rms_norm(rank["a"], rank["gamma"], 1e-6) for rank in ranks]) @ ranks[own]["b"]}


def dispatch_swiglu(ranks, own):
    rows = []
    for local, weights in enumerate(ranks[own]["b"]):
        for rank in ranks:
            expert_of_token = np.repeat(np.arange(len(rank["local_tokens"])), rank["local_tokens"].astype(int))
            tokens = rank["a"][: len(expert_of_token)][expert_of_token == own * len(ranks[own]["b"]) + local]
            gate, up = np.split(tokens @ weights, 2, axis=1)
            rows.append(silu(gate) * up)
    return {"d": np.concatenate(rows)}


def scattered_softmax(ranks, own):
    logits = np.split(sum(rank["a"] @ rank["b"] for rank in ranks), len(ranks))[own] / ranks[own]["temperature"]
    return {"d": np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)}


# Each spec's case, what it must give, and its error as a share of the largest value in a row.
SHIPPED = {
    "attention_out_add_rmsnorm": ("r3-bf16-nn-m13n4100k40", add_rmsnorm, 0.02),
    "gate_up_swiglu_quant": ("r3-bf16-nn-m5n5200k40", swiglu_quant, 0.03),
    "rmsnorm_qkv_projection": ("r3-fp16-nn-m7n70k4100", rmsnorm_gather, 0.002),
    "moe_dispatch_swiglu": ("r3-bf16-nn-m50n600k40", dispatch_swiglu, 0.03),
    "vocabulary_softmax": ("r3-fp16-nn-m9n151936k8", scattered_softmax, 0.03),
}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_kernel_gives_what_numpy_gives_from_the_usual_definition(dumped, name):
    problem, definition, error = SHIPPED[name]
    assert len((ROOT / "operators" / f"{name}.yaml").read_text().splitlines()) <= 12
    ranks = dumped(name, f"{problem}-real-example")
    for own, rank in enumerate(ranks):
        for output, want in definition(ranks, own).items():
            size = np.abs(want).max(axis=1, keepdims=True) if want.ndim == 2 else np.abs(want)
            assert (np.abs(rank[output][: len(want)] - want) <= error * size + 1e-7).all(), output


@pytest.mark.parametrize("seed", [3, 19, 26])
def test_a_random_program_passes(cli, sandbox, tmp_path, seed):
    (tmp_path / "op.yaml").write_text(spec_text("op", {**random_choices(seed), "arch": "atlas_a2"}))
    succeeds(cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox))
    succeeds(cli("verify", "--backend", "sim", "--quick", cwd=sandbox))


COUNT_THE_MASK = """
        if (AscendC::GetBlockIdx() == 0)
        {
            auto mask = Global<int8_t>(params.ptrMask);
            auto kept = Global<int32_t>(params.ptrKept);
            for (uint32_t row = 0; row < params.problemShape.m(); ++row)
            {
                int32_t count = 0;
                for (uint32_t column = 0; column < params.problemShape.n(); ++column)
                {
                    count += mask.GetValue(uint64_t{row} * params.problemShape.n() + column) != 0;
                }
                kept.SetValue(row, count);
            }
            AscendC::DataCacheCleanAndInvalid<int32_t, AscendC::CacheLine::ENTIRE_DATA_CACHE>(kept);
        }
"""


def test_an_output_of_ones_own_takes_the_spec_the_device_code_and_the_reference(cli, sandbox, tmp_path):
    manual = (ROOT / "docs/language.md").read_text(encoding="utf-8")
    spec, reference = re.search(r"(?s)```yaml\n(name: masked.*?)```\s*```python\n(.*?)```", manual).groups()
    (tmp_path / "op.yaml").write_text(spec)
    (tmp_path / "reference.py").write_text(reference)
    succeeds(cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox))
    kernel = sandbox / "include/catccos/dgemm/kernel/masked_projection.hpp"
    generated, body = kernel.read_text(), "operator()<AscendC::AIV>(Params &params)\n    {"

    def verify(code):
        kernel.write_text(generated.replace(body, body + code))
        return cli("verify", "--backend", "sim", "--case", "r2-fp16-nn-m9n33k8-exact-example", cwd=sandbox)

    succeeds(verify(COUNT_THE_MASK))
    wrong = verify(COUNT_THE_MASK.replace("!= 0", "> 0"))
    assert wrong.returncode == 1
    assert "KEPT: 9 of 9 values are wrong" in wrong.stdout


def test_a_kernel_that_ignores_a_scalar_fails(cli, sandbox, tmp_path):
    (tmp_path / "op.yaml").write_text("name: op\nabbr: op\nscalars: {gain: 2}\nepilogue: x = x * gain")
    succeeds(cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox))
    epilogue = sandbox / "include/catccos/dgemm/kernel/op_epilogue.hpp"
    epilogue.write_text(epilogue.read_text().replace("scalars.gain, count", "2.0f, count"))
    done = cli("verify", "--backend", "sim", "--case", "r2-fp16-nn-m9n33k8-exact-example", cwd=sandbox)
    assert (done.returncode, "mismatch on rank 0" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("name", "problem"),
    [("attention_out_add_rmsnorm", "r2-bf16-nn-m5900n770k8"), ("rmsnorm_qkv_projection", "r2-fp16-nn-m1200n16k8")],
)
def test_rows_are_reduced_while_the_cube_cores_are_still_at_work(cli, sandbox, tmp_path, name, problem):
    succeeds(cli("new", "--spec", ROOT / "operators" / f"{name}.yaml", cwd=sandbox))
    trace, case = tmp_path / "trace.json", f"{problem}-exact-tile128-i1t64b64d16p1"
    succeeds(cli("verify", "--backend", "sim", "--case", case, "--trace", trace, cwd=sandbox))
    events = [each for each in json.loads(trace.read_text())["traceEvents"] if each["ph"] == "X" and each["pid"] == 0]
    products, sums = ([each["ts"] for each in events if each["name"] == kind] for kind in ("Mmad", "WholeReduceSum"))
    assert any(min(products) < start < max(products) for start in sums)
