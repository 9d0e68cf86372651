import pytest

from scaffold.errors import BadInput
from scaffold.spec.load import parse_spec
from tests.pto.projects import REPO, operator

SHAPE = {"m": 512, "k": 2048, "n": 1536}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": {"m": 0, "k": 1, "n": 1}}, "'shape.m' cannot be '0'"),
        ({"shape": {"m": 1, "n": 1}}, "needs 'k'"),
        ({"shape": {"m": 1, "k": 65536, "n": 1}}, "set layouts.a to DN"),
        ({"pattern": "pto_gem"}, "Did you mean 'pto_gemm'"),
        ({"name": "My-Gemm"}, "Use 'my_gemm'"),
        ({"arch": "ascend950"}, "written for Atlas A2"),
        ({"dtypes": ["fp16", "bf16"]}, "one input type"),
        ({"dtypes": "int8", "output_dtype": "fp16"}, "Set output_dtype to int32"),
        ({"epilogue": ["relu", "bias"]}, r"Write \[bias, relu\]"),
        ({"epilogue": "gelu"}, "bias, relu"),
        ({"package": "torch"}, "already has a module"),
        ({"package": "a.b"}, "cannot be a package's name"),
        ({"tiling": {"singleCoreK": 1024}}, "K is not split"),
        ({"tiling": {"baseM": 100}}, "Use 112"),
        ({"tiling": {"baseM": 256, "baseN": 256}}, "262144 bytes of L0C"),
        ({"tiling": {"baseN": 512}, "epilogue": "bias"}, "2048 bytes of BT"),
        ({"tiling": {"baseN": 16}, "dtypes": "int8", "layouts": {"b": "ND"}}, "multiple of 32"),
        ({"tiling": {"singleCoreM": 16}}, "at least 32 cores"),
    ],
)
def test_refuses(keys, message):
    with pytest.raises(BadInput, match=message) as caught:
        operator(**{"shape": SHAPE, **keys})
    assert all(problem.where.file == "spec.yaml" and problem.where.line for problem in caught.value.problems)


def test_takes_back_the_table_that_explain_gives():
    op = operator(shape={"m": 1000, "k": 333, "n": 777})
    assert operator(shape={"m": 1000, "k": 333, "n": 777}, tiling=op.tiling.table()) == op


@pytest.mark.parametrize("path", sorted(REPO.glob("operators/pto_*.yaml")), ids=lambda path: path.stem)
def test_a_saved_spec_means_the_same(path):
    spec = parse_spec(path.read_text(), path.name)
    assert parse_spec(spec.text, path.name)[:2] == spec[:2]
