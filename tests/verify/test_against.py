"""`verify --against` holds an operator to another example's outputs."""

import json

import pytest

from scaffold.spec.load import parse_spec
from tools.results import reduce
from tools.shipped import upstream_specs

SPEC = "name: op\nabbr: op\npattern: allgather_matmul\ndtypes: fp16\ntransposes: [nn]\ntiles: [{m: 128, n: 256}]\n"


@pytest.mark.parametrize(
    ("keys", "code", "said"),
    [
        ("", 0, "All of d is equal"),
        ("epilogue: [relu]", 1, "D against allgather_matmul"),
        ("epilogue: [bias]", 2, "that has no tensor bias"),
    ],
)
def test_only_the_same_maths_on_the_same_tensors_agrees(cli, sandbox, tmp_path, keys, code, said):
    (tmp_path / "op.yaml").write_text(SPEC + keys)
    assert cli("new", "--spec", tmp_path / "op.yaml", cwd=sandbox).returncode == 0
    done = cli("verify", "op", "--backend", "sim", "--against", "allgather_matmul", "--format", "json", cwd=sandbox)
    assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done.stdout + done.stderr
    if code != 2:
        run = reduce(json.loads(done.stdout), parse_spec(SPEC + keys, "op").operator)
        assert run["outcome"] == ("agrees", "failed")[code]


def test_the_specs_for_upstreams_examples_are_short_and_need_no_code_of_their_own():
    for name, text in upstream_specs().items():
        op = parse_spec(text, name).operator
        assert (text.count("\n") <= 25, op.reference, op.own_tensors) == (True, "", ()), name
