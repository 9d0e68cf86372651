"""The data script prints the maths from the statements, and `verify` evaluates the graph. The two have to agree."""

import pytest

from scaffold.checkout import Checkout
from scaffold.generate.lifecycle.new import plan_new
from scaffold.plan import apply, hold
from scaffold.spec.load import parse_spec
from scaffold.verify.cases.planner import Planner
from scaffold.verify.checks.data_script import check_script
from scaffold.verify.under_test import find_operators
from tools.matrix import spec_text
from tools.programs import random_choices

OWN = {"tensors": {"ids": {"shape": ["m"], "dtype": "int32"}, "picked": {"shape": ["m", 2], "output": True}}}
REFERENCE = """
def inputs(ranks, rng):
    return [{"ids": rng.integers(len(rank["a"]), size=len(rank["a"]))} for rank in ranks]


def reference(ranks):
    return [{"picked": rank["a"][rank["ids"], :2]} for rank in ranks]
"""


@pytest.mark.parametrize("seed", [*range(200, 207), "columns", "static", "quant", "weights", None])
def test_the_script_gives_our_golden_result_and_notices_a_wrong_value(sandbox, tmp_path, seed):
    special = {
        None: {**OWN, "reference": "reference.py"},
        "columns": {"epilogue": ["s = row_sum(g[column])"], "outputs": ["s"]},
        "static": {"dtypes": "int8", "dequant": {"a_scale": "tensor", "bias": True}, "reduce_dtype": "int8"},
        "quant": {"pattern": "alltoallv_grouped_matmul", "prologue": "quant", "dequant": {"b_scale": "tensor"}},
        "weights": {
            "pattern": "matmul_reduce_scatter",
            "weights": {"dtype": "int4", "group_size": 32},
            "reduce_dtype": "int8",
        },
    }
    choices = special.get(seed) or random_choices(seed)
    (tmp_path / "reference.py").write_text(REFERENCE)
    (tmp_path / "op.yaml").write_text(spec_text("op", choices))
    with hold(sandbox):
        apply(plan_new(sandbox, parse_spec(spec_text("op", choices), "op.yaml"), tmp_path / "op.yaml"))
    (tested,) = find_operators(Checkout.find(sandbox), ["op"])
    assert check_script(tested, Planner(tested.operator, 20), 3, timeout=60) == []
